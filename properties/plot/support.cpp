#include "properties/plot/support.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace properties::plotting {
namespace {

std::string text_of(const Rows& rows, Rows::const_iterator row) {
  if (row == rows.end()) return "no more records";
  return fmt::format("({}, {}, {}, {})", (*row)[0], (*row)[1], (*row)[2], (*row)[3]);
}

}  // namespace

void add_target(const std::string& name, void (*property)(warpfuzz::Case&),
                std::vector<std::string> devices) {
  const auto run = [property](warpfuzz::Case& c) {
    try {
      property(c);
    } catch (const plot::Error& error) {
      warpfuzz::require_cuda(c, error.status, error.what());
    }
  };
  warpfuzz::register_property({"plot." + name, run, std::move(devices)});
}

warpfuzz::DeviceBuffer<plot::Pair> upload(warpfuzz::Case& c, std::string_view name,
                                          const std::vector<oracle::Pair>& pairs) {
  std::vector<plot::Pair> converted;
  converted.reserve(pairs.size());
  for (const auto [left, right] : pairs) converted.push_back({left, right});
  return {c, name, converted};
}

std::vector<uint32_t> packed(const std::vector<bool>& marks) {
  std::vector<uint32_t> words((marks.size() + 31) / 32);
  for (size_t i = 0; i < marks.size(); ++i) words[i / 32] |= uint32_t{marks[i]} << i % 32;
  return words;
}

bool expect_rows(warpfuzz::Case& c, std::string_view label, const Rows& expected, const Rows& actual,
                 Place place) {
  const auto [wanted, found] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end() && found == actual.end()) return true;
  c.fail(label,
         fmt::format("{}: record {} differs, of {} where {} are expected", label, found - actual.begin(),
                     actual.size(), expected.size()),
         text_of(expected, wanted), text_of(actual, found), place);
  return false;
}

bool expect_rows_in_any_order(warpfuzz::Case& c, std::string_view label, Rows expected, Rows actual,
                              Place place) {
  std::ranges::sort(expected);
  std::ranges::sort(actual);
  return expect_rows(c, label, expected, actual, place);
}

void expect_buckets(warpfuzz::Case& c, std::string_view label, const Rows& expected, uint64_t max_key,
                    const std::vector<Rows>& actual, Place place) {
  std::vector<Rows> buckets(actual.size());
  for (const Row& row : expected) buckets.at(row[0] / (max_key / buckets.size() + 1)).push_back(row);
  for (size_t b = 0; b < buckets.size(); ++b) {
    if (!expect_rows_in_any_order(c, label, std::move(buckets[b]), actual[b], place)) return;
  }
}

}  // namespace properties::plotting
