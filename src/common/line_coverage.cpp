#include "common/line_coverage.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace warpfuzz {

bool LineCoverage::add(std::string_view file, uint32_t line, bool reached) {
  auto lines = files_.find(file);
  if (lines == files_.end()) lines = files_.emplace(file, Lines{}).first;
  const auto [entry, added] = lines->second.try_emplace(line, reached);
  return added || (reached && !std::exchange(entry->second, true));
}

void LineCoverage::merge(const LineCoverage& other) {
  for (const auto& [file, lines] : other.files_) {
    for (const auto& [line, reached] : lines) add(file, line, reached);
  }
}

uint64_t LineCoverage::total() const {
  uint64_t count = 0;
  for (const auto& file : files_) count += file.second.size();
  return count;
}

uint64_t LineCoverage::reached() const {
  uint64_t count = 0;
  for (const auto& file : files_) count += std::ranges::count(file.second, true, &Lines::value_type::second);
  return count;
}

// For each file: its path and a zero byte, then such as "12+13-" and a line end.
std::string LineCoverage::encode() const {
  std::string bytes;
  for (const auto& [file, lines] : files_) {
    bytes += file + '\0';
    for (const auto& [line, reached] : lines) bytes += std::to_string(line) + (reached ? '+' : '-');
    bytes += '\n';
  }
  return bytes;
}

LineCoverage LineCoverage::decode(std::string_view bytes) {
  LineCoverage coverage;
  for (size_t path_end = bytes.find('\0'); path_end != std::string_view::npos; path_end = bytes.find('\0')) {
    const std::string_view file = bytes.substr(0, path_end);
    bytes.remove_prefix(path_end + 1);
    while (!bytes.starts_with('\n')) {
      uint32_t line = 0;
      const auto [end, error] = std::from_chars(bytes.data(), bytes.data() + bytes.size(), line);
      bytes.remove_prefix(end - bytes.data());
      if (error != std::errc() || bytes.find_first_of("+-") != 0) return coverage;
      coverage.add(file, line, bytes[0] == '+');
      bytes.remove_prefix(1);
    }
    bytes.remove_prefix(1);
  }
  return coverage;
}

}  // namespace warpfuzz
