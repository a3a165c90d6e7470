#pragma once

#include <cstddef>

#include "warpfuzz/oracles/enclosure.hpp"

/// The bound on a floating-point sum, which the dense and the sparse oracles share.
namespace warpfuzz::oracles {

/// What the error of a sum depends on.
struct SumFacts {
  Real positive = 0;                 ///< The sum of the finite terms above zero.
  Real negative = 0;                 ///< The sum of the finite terms below zero.
  Real special = 0;                  ///< The sum of the terms that are NaN or infinite.
  size_t nonzero = 0;                ///< How many terms are not zero.
  bool exact_whole_numbers = false;  ///< The terms are whole numbers, computed without error if they fit.
};

/// Every result of adding the terms in any order and grouping, each having been computed with `term_error`.
Enclosure enclose_sum(const SumFacts& facts, ErrorBound term_error, const Format& format);

}  // namespace warpfuzz::oracles
