#include "harness/workers/sanitizers.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMaxLines = 4;
constexpr size_t kMaxLineBytes = 500;

void prepend_options(std::vector<std::string>& environment, std::string_view prefix,
                     std::string_view options) {
  auto entry = std::ranges::find_if(environment, [&](const std::string& e) { return e.starts_with(prefix); });
  if (entry == environment.end()) entry = environment.emplace(entry, prefix);
  entry->insert(prefix.size(), options);
}

/// Such as "    #3 0x55d0 in main".
bool is_stack_frame(std::string_view line) {
  return line.starts_with("    #") && line.find(" 0x") == line.find_first_not_of("0123456789", 5);
}

}  // namespace

std::vector<std::string> environment_for_worker() {
  std::vector<std::string> environment;
  for (char* const* entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  prepend_options(environment, "ASAN_OPTIONS=", "abort_on_error=1:");
  prepend_options(environment, "UBSAN_OPTIONS=", "abort_on_error=1:halt_on_error=1:");
  return environment;
}

std::string last_words(std::string_view output) {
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
