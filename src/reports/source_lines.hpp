#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz {

/// `SourceLines` holds the text of source lines. Each file is read once.
class SourceLines {
 public:
  /// Returns the line trimmed, with each run of blanks as one space. The result is empty if the file or the
  /// line is missing.
  std::string text(const std::string& file, uint32_t line);
  /// Returns the lines as they are in the file. There are none if it is missing.
  const std::vector<std::string>& lines(const std::string& file);
  /// Takes `content` for the file's, which is then not read.
  void give(const std::string& file, std::string_view content);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace warpfuzz
