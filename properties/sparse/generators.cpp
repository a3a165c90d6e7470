#include "properties/sparse/generators.hpp"

#include <algorithm>
#include <cmath>

namespace properties::sparse {
namespace {

using warpfuzz::Case;
using warpfuzz::Rng;
using warpfuzz::SparseLimits;

/// This many products of magnitude 4 or less add up exactly in a float.
constexpr uint32_t kMaxExactTerms = 1 << 22;

/// The oracle's time, and not the device's memory, is what stops these from growing further.
SparseLimits large_limits(uint64_t bytes, Width width) {
  const auto entries = static_cast<uint32_t>(std::min<uint64_t>(bytes / 4096, kMaxExactTerms));
  return {.min_rows = entries / 64,
          .max_rows = entries / 4,
          .min_cols = entries / 64,
          .max_cols = width == Width::Free ? SparseLimits().max_cols : entries / 4,
          .max_entries = entries,
          .max_products = uint64_t{entries} * 4,
          .values = warpfuzz::FloatOptions::finite()};
}

}  // namespace

SparseLimits draw_limits(Case& c, Width width) {
  if (c.large_bytes() != 0) return large_limits(c.large_bytes(), width);
  const warpfuzz::Span quiet(c, "limits", warpfuzz::Span::Voice::Quiet);
  // A mutated seed is drawn afresh, so the shares hold under mutation, which would flip a boolean freely.
  const uint64_t percent = c.seed("size class") % 100;
  SparseLimits limits = {.max_rows = 40, .max_entries = 200, .max_products = 500};
  // Half the cases leave out the shapes that are too small to fill any table.
  if (percent >= 50) limits.min_rows = limits.min_cols = 12;
  if (percent >= 94) limits = {.max_rows = 300, .max_entries = 2000, .max_products = 5000};
  if (width == Width::Costly) limits.max_cols = 4 * limits.max_rows;
  return limits;
}

::sparse::Tuning draw_tuning(Case& c, std::string_view label) {
  if (c.large_bytes() != 0) return {};
  const warpfuzz::Span span(c, label);
  if (!c.boolean("small tables", 0.9)) return {};
  const auto at_any_scale = [](int64_t least, int doublings) {
    return [=](Rng& rng) { return rng.between(least, 2 * least) << rng.below(rng.below(doublings) + 1); };
  };
  constexpr int64_t kLeastBytes = ::sparse::Tuning::kMinSharedBytes;
  ::sparse::Tuning tuning;
  tuning.shared_bytes = c.integer("shared bytes", kLeastBytes, 8192, at_any_scale(kLeastBytes, 8));
  tuning.warps = c.integer("warps", 1U, 4U);
  tuning.global_tables = c.integer("global tables", 1U, 4U);
  tuning.dense_spread = c.integer("dense spread", 0U, 64U);
  tuning.window_columns = c.integer("window columns", 1, 65536, at_any_scale(4, 14));
  return tuning;
}

template <class T>
warpfuzz::SparseFactors<T> draw_exact_factors(Case& c, Width width) {
  warpfuzz::SparseFactors<T> factors = warpfuzz::draw_sparse_factors<T>(c, "A", "B", draw_limits(c, width));
  c.assume(std::min(factors.left.entries(), factors.right.entries()) <= kMaxExactTerms);
  for (std::vector<T>* values : {&factors.left.values, &factors.right.values}) {
    for (T& value : *values) value = std::isfinite(value) ? std::fmod(std::round(value), T{3}) : 1;
  }
  c.note("each value is then rounded and taken modulo 3, or is 1 if it is not finite");
  return factors;
}

template warpfuzz::SparseFactors<float> draw_exact_factors(Case&, Width);
template warpfuzz::SparseFactors<double> draw_exact_factors(Case&, Width);

}  // namespace properties::sparse
