#include "reports/records.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "common/random.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {

uint64_t count_named(const NamedCounts& counts, std::string_view name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

std::string content_name(std::string_view content) {
  uint64_t hash = content.size();
  for (const char c : content) hash = scramble(hash + static_cast<uint8_t>(c));
  return fmt::format("{:016x}", hash);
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
