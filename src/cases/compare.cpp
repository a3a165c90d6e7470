#include "warpfuzz/compare.hpp"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "cases/recorder.hpp"
#include "model/wrong_cells.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace detail {

std::string float_text(float value) { return fmt::format("{}", value); }

std::string float_text(double value) { return fmt::format("{}", value); }

std::string float_text(long double value) {
  const auto narrow = static_cast<double>(value);
  return std::isnormal(narrow) ? float_text(narrow) : fmt::format("{}", value);
}

bool within(long double expected, long double actual, long double bound) {
  if (expected == actual) return true;
  // A bound that is relative to an infinity is infinite too, and was never meant to accept anything.
  if (std::isinf(expected) || std::isinf(actual)) return false;
  if (std::isinf(bound) && bound > 0) return true;
  if (std::isnan(expected) || std::isnan(actual)) return std::isnan(expected) && std::isnan(actual);
  return std::abs(expected - actual) <= bound;
}

void Mismatch::add(size_t index) {
  if (count++ == 0) first = index;
  if (!runs.empty() && runs.back().first + runs.back().second == index) {
    ++runs.back().second;
  } else if (runs.size() < WrongCells::kMaxRuns) {
    runs.emplace_back(index, 1);
  }
}

bool expect_same_size(Case& c, std::string_view label, size_t expected, size_t actual, Place place) {
  if (expected == actual) return true;
  c.fail(label, fmt::format("{}: the number of elements differs", label), to_text(expected), to_text(actual),
         place);
  return false;
}

void require_bound_count(std::string_view label, size_t bounds, size_t elements) {
  if (bounds == elements) return;
  throw Refusal(fmt::format("the comparison '{}' has {} bounds for {} elements", label, bounds, elements));
}

void report_mismatch(Case& c, std::string_view label, const Mismatch& mismatch, const std::string& expected,
                     const std::string& actual, Place place) {
  std::string message = fmt::format("{} differs", label);
  if (mismatch.in_sequence) message += fmt::format(" at element {} of {}", mismatch.first, mismatch.size);
  if (mismatch.count > 1) message += fmt::format(", and at {} more", mismatch.count - 1);
  if (mismatch.in_sequence) {
    const size_t cols =
        mismatch.cols != 0 && mismatch.size % mismatch.cols == 0 ? mismatch.cols : mismatch.size;
    c.recorder().note_wrong_cells(label, {mismatch.size / cols, cols, mismatch.count, mismatch.runs});
  }
  c.fail(label, message, expected, actual, place);
}

}  // namespace detail

void note_wrong_element(Case& c, const volatile void* element, size_t bytes) {
  c.recorder().note_wrong_element({static_cast<const std::byte*>(const_cast<const void*>(element)), bytes});
}

void note_wrong_cells(Case& c, std::string_view label, int64_t rows, int64_t cols,
                      const std::vector<Cell>& cells) {
  if (!c.recorder().settings().describe || Wide{rows} * cols > INT64_MAX) return;
  std::set<int64_t> indices;
  for (const auto [row, col] : cells) {
    if (row >= 0 && row < rows && col >= 0 && col < cols) indices.insert(row * cols + col);
  }
  if (indices.empty()) return;
  detail::Mismatch mismatch = {true, static_cast<size_t>(rows * cols), static_cast<size_t>(cols)};
  for (const int64_t index : indices) mismatch.add(static_cast<size_t>(index));
  c.recorder().note_wrong_cells(label,
                                {static_cast<uint64_t>(rows), mismatch.cols, mismatch.count, mismatch.runs});
}

}  // namespace warpfuzz
