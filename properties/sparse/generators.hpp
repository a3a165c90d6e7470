#pragma once

#include <warpfuzz/warpfuzz.hpp>

#include "sparse/sparse.hpp"

namespace properties::sparse {

/// Whether a target's cost follows the number of columns, as when it transposes or takes a dense vector.
enum class Width : uint8_t { Free, Costly };

/// Mostly small, and scaled to the device under `--size large`.
warpfuzz::SparseLimits draw_limits(warpfuzz::Case& c, Width width);

/// Mostly tables so small that small matrices spill. Simplest: the settings for real work.
::sparse::Tuning draw_tuning(warpfuzz::Case& c, std::string_view label);

/// Rounds the values to whole numbers so small that every entry of the product is exact, in any order.
/// `T` is `float` or `double`.
template <class T>
warpfuzz::SparseFactors<T> draw_exact_factors(warpfuzz::Case& c, Width width);

}  // namespace properties::sparse
