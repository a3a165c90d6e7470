#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <memory>
#include "warpfuzz/case.hpp"
#include "warpfuzz/detail/halves.hpp"
#include "warpfuzz/text.hpp"

/// A comparison that fails reports a `wrong-result` under its label and returns false; the case goes on.
/// Operands are single values, or sequences with `size()` and `[]`, such as `std::vector` and `Output`. If
/// one has a `shape().cols`, as `Output` has, the report draws the wrong elements in rows of that length.
namespace warpfuzz {

/// Has the next `Case::fail` name the kernel line and the thread that stored these bytes. They must lie where
/// a download has put them, or in pinned or managed memory. The comparisons below call it themselves.
void note_wrong_element(Case& c, const volatile void* element, size_t bytes);

namespace detail {

template <typename T, typename = void>
inline constexpr bool kIsSequence = false;
template <typename T>
inline constexpr bool kIsSequence<T, std::void_t<decltype(std::declval<const T&>().size())>> =
    !std::is_convertible_v<T, std::string_view>;

/// Returns an element of a sequence. An operand that is a single value stands for every element.
template <typename T>
auto raw_element(const T& operand, [[maybe_unused]] size_t index) {
  if constexpr (kIsSequence<T>) {
    return operand[static_cast<decltype(operand.size())>(index)];
  } else {
    return operand;
  }
}

template <typename T>
auto element(const T& operand, size_t index) {
  return plain_value(raw_element(operand, index));
}

template <typename T>
size_t element_count([[maybe_unused]] const T& operand) {
  if constexpr (kIsSequence<T>) {
    return static_cast<size_t>(operand.size());
  } else {
    return 1;
  }
}

template <typename T>
auto row_length(const T& operand, int /*preferred*/) -> decltype(static_cast<size_t>(operand.shape().cols)) {
  return static_cast<size_t>(operand.shape().cols);
}
template <typename T>
size_t row_length(const T& /*operand*/, long /*otherwise*/) {
  return 0;
}

template <typename T>
auto next_known(const T& operand, size_t index, int /*preferred*/) -> decltype(operand.next_known(index)) {
  return operand.next_known(index);
}
template <typename T>
size_t next_known(const T& /*operand*/, size_t index, long /*otherwise*/) {
  return index;
}

bool within(long double expected, long double actual, long double bound);

template <typename A, typename B>
bool same_value(const A& a, const B& b) {
  if constexpr (std::is_floating_point_v<A> || std::is_floating_point_v<B>) {
    return within(a, b, 0);
  } else if constexpr (std::is_integral_v<A> && std::is_integral_v<B>) {
    return static_cast<uint64_t>(a) == static_cast<uint64_t>(b) && (a > A{}) == (b > B{});
  } else {
    return a == b;
  }
}

struct Mismatch {
  bool in_sequence;
  size_t size;
  size_t cols;  ///< The length of a row, or zero if it is unknown.
  size_t count = 0;
  size_t first = 0;
  /// Each run of wrong elements has a start and a length.
  std::vector<std::pair<uint64_t, uint64_t>> runs = {};

  void add(size_t index);
};

bool expect_same_size(Case& c, std::string_view label, size_t expected, size_t actual, Place place);
void require_bound_count(std::string_view label, size_t bounds, size_t elements);
void report_mismatch(Case& c, std::string_view label, const Mismatch& mismatch, const std::string& expected,
                     const std::string& actual, Place place);

/// `matches(i)` judges element i, and `show_expected(i)` words what it should have been.
template <typename Expected, typename Actual, typename Matches, typename Show>
bool compare(Case& c, std::string_view label, const Expected& expected, const Actual& actual, Matches matches,
             Show show_expected, Place place) {
  const size_t cols = row_length(actual, 0) != 0 ? row_length(actual, 0) : row_length(expected, 0);
  Mismatch mismatch = {kIsSequence<Actual>, element_count(actual), cols};
  if (!expect_same_size(c, label, element_count(expected), mismatch.size, place)) return false;
  for (size_t i = 0; i < mismatch.size;) {
    const size_t known = next_known(expected, next_known(actual, i, 0), 0);
    if (known == i && !matches(i)) mismatch.add(i);
    i = known == i ? i + 1 : known;
  }
  if (mismatch.count == 0) return true;
  if constexpr (!kIsSequence<Actual>) {
    note_wrong_element(c, std::addressof(actual), sizeof(Actual));
  } else if constexpr (std::is_lvalue_reference_v<decltype(actual[0])>) {
    const auto& wrong = actual[static_cast<decltype(actual.size())>(mismatch.first)];
    note_wrong_element(c, std::addressof(wrong), sizeof wrong);
  }
  report_mismatch(c, label, mismatch, show_expected(mismatch.first), to_text(element(actual, mismatch.first)),
                  place);
  return false;
}

}  // namespace detail

/// Expects equal values. NaN equals NaN, and -0 equals 0.
template <typename Expected, typename Actual>
bool expect_equal(Case& c, std::string_view label, const Expected& expected, const Actual& actual,
                  Place place = Place::here()) {
  using detail::element;
  return detail::compare(
      c, label, expected, actual,
      [&](size_t i) { return detail::same_value(element(expected, i), element(actual, i)); },
      [&](size_t i) { return to_text(element(expected, i)); }, place);
}

/// Expects |expected - actual| <= bound, where `bound` is one number or one for each element. An infinity
/// matches only itself. NaN matches only NaN, unless the bound is infinite. `expected` may be of a wider
/// type.
template <typename Expected, typename Actual, typename Bound>
bool expect_near(Case& c, std::string_view label, const Expected& expected, const Actual& actual,
                 const Bound& bound, Place place = Place::here()) {
  using detail::element;
  if constexpr (detail::kIsSequence<Bound>) {
    detail::require_bound_count(label, detail::element_count(bound), detail::element_count(expected));
  }
  return detail::compare(
      c, label, expected, actual,
      [&](size_t i) { return detail::within(element(expected, i), element(actual, i), element(bound, i)); },
      [&](size_t i) { return to_text(element(expected, i)) + " +/- " + to_text(element(bound, i)); }, place);
}

inline bool expect_true(Case& c, std::string_view label, bool condition, Place place = Place::here()) {
  if (!condition) c.fail(label, std::string(label).append(" does not hold"), {}, {}, place);
  return condition;
}

struct Cell {
  int64_t row;
  int64_t col;
};

/// Tells the report which cells of a `rows` x `cols` matrix to draw as wrong. It is for a comparison of your
/// own that calls `Case::fail` under `label`. Cells outside the matrix are ignored.
void note_wrong_cells(Case& c, std::string_view label, int64_t rows, int64_t cols,
                      const std::vector<Cell>& cells);

}  // namespace warpfuzz
