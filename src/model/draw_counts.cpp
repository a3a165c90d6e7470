#include "model/draw_counts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

namespace warpfuzz {
namespace {

constexpr size_t kMaxText = 120;

/// A zero byte ends each field of the encoding.
std::string_view storable(std::string_view text) {
  return text.substr(0, std::min(text.find('\0'), kMaxText));
}

std::string_view take_field(std::string_view& bytes) {
  const std::string_view field = bytes.substr(0, bytes.find('\0'));
  bytes.remove_prefix(std::min(field.size() + 1, bytes.size()));
  return field;
}

uint64_t take_count(std::string_view& bytes) {
  const std::string_view field = take_field(bytes);
  uint64_t count = 0;
  std::from_chars(field.data(), field.data() + field.size(), count);
  return count;
}

template <typename Map>
auto& entry(Map& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : map[std::string(key)];
}

std::string range_text(bool negative, std::string_view least, std::string_view most) {
  return negative ? fmt::format("-{}..-{}", most, least) : fmt::format("{}..{}", least, most);
}

}  // namespace

void DrawCounts::add(std::string_view label, std::string_view value_class, uint64_t times) {
  label = storable(label);
  value_class = storable(value_class);
  if (times == 0 || (labels_.size() >= kMaxLabels && !labels_.contains(label))) return;
  Classes& classes = entry(labels_, label);
  entry(classes, classes.size() < kMaxClasses || classes.contains(value_class) ? value_class : kOtherClass) +=
      times;
}

void DrawCounts::merge(const DrawCounts& other) {
  cases_ += other.cases_;
  for (const auto& [label, classes] : other.labels_) {
    for (const auto& [value_class, times] : classes) add(label, value_class, times);
  }
}

std::string DrawCounts::encode() const {
  std::string bytes = std::to_string(cases_) + '\0';
  for (const auto& [label, classes] : labels_) {
    for (const auto& [value_class, times] : classes)
      bytes.append(label).append(1, '\0').append(value_class).append(1, '\0').append(std::to_string(times)) +=
          '\0';
  }
  return bytes;
}

void DrawCounts::merge_encoded(std::string_view bytes) {
  cases_ += take_count(bytes);
  while (!bytes.empty()) {
    const std::string_view label = take_field(bytes);
    const std::string_view value_class = take_field(bytes);
    add(label, value_class, take_count(bytes));
  }
}

std::string whole_class(__int128_t value) {
  const auto magnitude = static_cast<uint64_t>(value < 0 ? -value : value);
  if (magnitude <= 8) return std::to_string(static_cast<int>(value));
  const uint64_t below = std::bit_floor(magnitude - 1);
  const uint64_t top = below > UINT64_MAX / 2 ? UINT64_MAX : below * 2;
  return range_text(value < 0, std::to_string(below + 1), std::to_string(top));
}

std::string real_class(double value) {
  constexpr std::array kBounds = {0.0, 1e-30, 1e-10, 1e-3, 1.0, 1e3, 1e10, 1e30};
  constexpr std::array kNames = {"5e-324", "1e-30", "1e-10", "1e-3", "1", "1e3", "1e10", "1e30", "1e308"};
  if (std::isnan(value)) return "NaN";
  if (value == 0 || std::isinf(value)) return fmt::format("{}", value);
  const auto above =
      static_cast<size_t>(std::ranges::upper_bound(kBounds, std::abs(value)) - kBounds.begin());
  return range_text(value < 0, kNames.at(above - 1), kNames.at(above));
}

}  // namespace warpfuzz
