#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace warpfuzz {

/// The text of source lines. Each file is read once.
class SourceLines {
 public:
  /// Trimmed, with each run of blanks as one space. Empty if the file or the line is missing.
  std::string text(const std::string& file, uint32_t line);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace warpfuzz
