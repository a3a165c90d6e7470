#include "reports/records.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "common/random.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {

uint64_t count_named(const NamedCounts& counts, std::string_view name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

void keep_stronger(std::string& verdict, const std::string& other) {
  if (!other.empty() && !verdict.starts_with("confirmed")) verdict = other;
}

double time_now() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string utc_text(double time, const char* format) {
  const auto whole = static_cast<std::time_t>(time);
  std::tm parts{};
  gmtime_r(&whole, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::string host_name() {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

std::string content_name(std::string_view content) {
  uint64_t hash = content.size();
  for (const char c : content) hash = scramble(hash + static_cast<uint8_t>(c));
  return fmt::format("{:016x}", hash);
}

std::string bug_name(const ReportedFinding& reported) {
  return content_name(reported.target + "\n" + reported.signature);
}

CaseReference describe_case(std::string_view text) {
  CaseReference reference;
  std::string words;
  for (std::string_view line : split_lines(text)) {
    line = trim(line);
    const bool is_header = line.starts_with("digest ") || line.starts_with("signature ");
    while (!line.empty() && !line.starts_with('#')) {
      const std::string word(take_word(line));
      words.append(word) += ' ';
      if (is_header) continue;
      ++reference.size;
      const double number = std::abs(std::strtod(word.c_str(), nullptr));
      if (std::isfinite(number)) reference.magnitude += static_cast<uint64_t>(100 * std::log2(1 + number));
    }
  }
  reference.id = content_name(words);
  return reference;
}

}  // namespace warpfuzz
