#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz {

/// The text of source lines. Each file is read once.
class SourceLines {
 public:
  /// Trimmed, with each run of blanks as one space. Empty if the file or the line is missing.
  std::string text(const std::string& file, uint32_t line);
  /// As they are in the file. None if it is missing.
  const std::vector<std::string>& lines(const std::string& file);
  /// Takes `content` for the file's, which is then not read.
  void give(const std::string& file, std::string_view content);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace warpfuzz
