// These functions give Python the engine's generators.
#include <algorithm>

#include "cases/recorder.hpp"
#include "python/native/running_case.hpp"
#include "warpfuzz/bulk.hpp"
#include "warpfuzz/dimensions.hpp"
#include "warpfuzz/huge.hpp"

namespace warpfuzz::python {
namespace {

/// `special` allows NaN, infinities, subnormals and negative zero.
FloatOptions float_options(double min_magnitude, double max_magnitude, bool negative, bool special) {
  return {special, special, special, special, negative, min_magnitude, max_magnitude};
}

template <class T>
void copy_to(void* elements, const std::vector<T>& values) {
  std::ranges::copy(values, static_cast<T*>(elements));
}

}  // namespace

extern "C" {

int64_t warpfuzz_integer(const char* label, int64_t min, int64_t max) {
  return in_case([&](Case& c) { return c.integer(label, min, max); });
}

int64_t warpfuzz_dimension(const char* label, int64_t min, int64_t max, int64_t tile) {
  return in_case([&](Case& c) { return draw_dimension(c, label, min, max, tile); });
}

int64_t warpfuzz_huge_dimension(const char* label, int64_t min, int64_t max, int64_t unit,
                                int64_t max_elements, int64_t tile) {
  return in_case(
      [&](Case& c) { return draw_huge_dimension(c, label, min, max, {unit, max_elements, tile}); });
}

int64_t warpfuzz_stride(const char* label, int64_t rows, int64_t cols, int64_t max_extent) {
  return in_case(
      [&](Case& c) { return draw_stride(c, label, rows, cols, {.max_extent = max_extent}).stride; });
}

bool warpfuzz_boolean(const char* label, double probability) {
  return in_case([&](Case& c) { return c.boolean(label, probability); });
}

double warpfuzz_real(const char* label, double min_magnitude, double max_magnitude, bool negative,
                     bool special) {
  return in_case(
      [&](Case& c) { return c.real(label, float_options(min_magnitude, max_magnitude, negative, special)); });
}

uint64_t warpfuzz_seed(const char* label) {
  return in_case([&](Case& c) { return c.seed(label); });
}

size_t warpfuzz_index(const char* label, size_t count) {
  return in_case([&](Case& c) { return c.index(label, count); });
}

/// `digits` counts the bits of the significand, with the hidden one. It tells the type of `elements`.
void warpfuzz_floats(const char* label, size_t count, int digits, double min_magnitude, double max_magnitude,
                     bool negative, bool special, void* elements) {
  const FloatOptions options = float_options(min_magnitude, max_magnitude, negative, special);
  in_case([&](Case& c) {
    if (digits == std::numeric_limits<double>::digits)
      return copy_to(elements, draw_floats<double>(c, label, count, options));
    if (digits == std::numeric_limits<float>::digits)
      return copy_to(elements, draw_floats<float>(c, label, count, options));
    copy_to(elements, detail::draw_halves(c, label, count, options, {digits}));
  });
}

void warpfuzz_integers(const char* label, size_t count, int64_t min, int64_t max, int64_t* elements) {
  in_case([&](Case& c) { copy_to(elements, draw_integers<int64_t>(c, label, count, min, max)); });
}

void warpfuzz_enter_span(const char* label, bool quiet) {
  in_case([&](Case& c) { c.recorder().enter_span(label, quiet); });
}

void warpfuzz_leave_span() {
  in_case([](Case& c) { c.recorder().leave_span(); });
}

}  // extern "C"

}  // namespace warpfuzz::python
