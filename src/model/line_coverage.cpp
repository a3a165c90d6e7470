#include "model/line_coverage.hpp"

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
  for (const auto& [kernel, launched] : other.kernels_) add(kernel, launched);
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

uint64_t LineCoverage::unlaunched() const {
  return std::ranges::count(kernels_, false, &Kernels::value_type::second);
}

// An entry is a path, a zero byte, a kernel's name or nothing, a zero byte, such as "12+13-", and a line end.
std::string LineCoverage::encode() const {
  std::string bytes;
  for (const auto& [file, lines] : files_) {
    bytes += file + '\0' + '\0';
    for (const auto& [line, reached] : lines) bytes += std::to_string(line) + (reached ? '+' : '-');
    bytes += '\n';
  }
  for (const auto& [kernel, launched] : kernels_)
    bytes +=
        kernel.file + '\0' + kernel.name + '\0' + std::to_string(kernel.line) + (launched ? "+\n" : "-\n");
  return bytes;
}

LineCoverage LineCoverage::decode(std::string_view bytes) {
  const auto take_until = [&](char end) {
    const std::string_view part = bytes.substr(0, bytes.find(end));
    bytes.remove_prefix(std::min(part.size() + 1, bytes.size()));
    return part;
  };
  LineCoverage coverage;
  while (!bytes.empty()) {
    const std::string_view file = take_until('\0');
    const std::string_view kernel = take_until('\0');
    for (std::string_view lines = take_until('\n'); !lines.empty(); lines.remove_prefix(1)) {
      uint32_t line = 0;
      const auto [end, error] = std::from_chars(lines.data(), lines.data() + lines.size(), line);
      lines.remove_prefix(end - lines.data());
      if (error != std::errc() || lines.find_first_of("+-") != 0) return coverage;
      if (kernel.empty()) coverage.add(file, line, lines[0] == '+');
      if (!kernel.empty()) coverage.add({std::string(file), std::string(kernel), line}, lines[0] == '+');
    }
  }
  return coverage;
}

}  // namespace warpfuzz
