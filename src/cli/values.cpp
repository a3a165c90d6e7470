#include "cli/values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <string>

#include "support/errors.hpp"

namespace warpfuzz {
namespace {

using Units = std::map<std::string, double>;

/// Removes a number and its unit from the front of `text`.
std::optional<double> take_quantity(std::string_view& text, const Units& units) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number) || number < 0) return std::nullopt;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  std::string unit;
  for (; !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0; text.remove_prefix(1)) {
    unit += static_cast<char>(std::tolower(static_cast<unsigned char>(text[0])));
  }
  const auto found = units.find(unit);
  if (found == units.end() || (unit.empty() && !text.empty())) return std::nullopt;
  return number * found->second;
}

}  // namespace

uint64_t parse_count(std::string_view text, uint64_t min, uint64_t max) {
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  bool valid = error == std::errc{} && end == text.data() + text.size();
  if (std::string_view rest = text; !valid) {
    const double number = take_quantity(rest, {{"", 1}}).value_or(0.5);
    valid = number == std::floor(number) && number < 0x1p53;
    if (valid) count = static_cast<uint64_t>(number);
  }
  if (valid && count >= min && count <= max) return count;
  throw Refusal(fmt::format("expected a whole number from {} to {}, not '{}'", min, max, text));
}

double parse_duration(std::string_view text, bool allow_zero) {
  const Units units = {{"", 1}, {"ms", 0.001}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  std::string_view rest = text;
  double seconds = 0;
  do {
    seconds += take_quantity(rest, units).value_or(NAN);
  } while (!rest.empty() && !std::isnan(seconds));
  if (seconds < 1e10 && (seconds > 0 || allow_zero)) return seconds;
  throw Refusal(fmt::format("expected a time such as 30s, 10m or 1h30m, not '{}'", text));
}

uint64_t parse_size(std::string_view text) {
  Units units = {{"", 1}, {"b", 1}};
  double scale = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    scale *= 1024;
    for (const char* suffix : {"", "b", "ib"}) units[prefix + suffix] = scale;
  }
  std::string_view rest = text;
  const double bytes = take_quantity(rest, units).value_or(0);
  if (rest.empty() && bytes >= 0x1p24 && bytes < 0x1p60) return static_cast<uint64_t>(bytes);
  throw Refusal(fmt::format("expected a size of 16M or more, such as 512M or 2G, not '{}'", text));
}

}  // namespace warpfuzz
