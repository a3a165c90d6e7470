#include "harness/workers/sanitizers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/child_process.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMaxLines = 4;
constexpr size_t kMaxLineBytes = 500;

/// Gives text such as "    #3 0x55d0 in main".
bool is_stack_frame(std::string_view line) {
  return line.starts_with("    #") && line.find(" 0x") == line.find_first_not_of("0123456789", 5);
}

}  // namespace

std::map<std::string, std::string> sanitizer_options() {
  return {{"ASAN_OPTIONS", "abort_on_error=1:" + environment_variable("ASAN_OPTIONS")},
          {"UBSAN_OPTIONS", "abort_on_error=1:halt_on_error=1:" + environment_variable("UBSAN_OPTIONS")}};
}

std::string crash_output(std::string_view output) {
  std::vector<std::string_view> lines = split_lines(output);
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty() || is_stack_frame(line); });
  const auto verdict = std::ranges::find_if(
      lines, [](std::string_view line) { return line.starts_with("SUMMARY: AddressSanitizer: "); });
  if (verdict != lines.end()) lines = {*verdict};
  std::string text;
  for (size_t i = lines.size() - std::min(lines.size(), kMaxLines); i < lines.size(); ++i)
    text += fmt::format("\n> {}", lines[i].substr(0, kMaxLineBytes));
  return text;
}

}  // namespace warpfuzz
