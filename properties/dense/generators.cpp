#include "properties/dense/generators.hpp"

#include <array>
#include <utility>

namespace properties {

warpfuzz::MatrixLimits draw_limits(warpfuzz::Case& c) {
  const warpfuzz::Span quiet(c, "limits", warpfuzz::Span::Voice::Quiet);
  // A mutated seed is drawn afresh, so the shares below hold under mutation, which would flip a boolean
  // freely.
  const uint64_t permille = c.seed("size class") % 1000;
  if (permille < 900) return {.max_rows = 300, .max_cols = 1100, .max_elements = 1100};
  if (permille < 998) return {.max_rows = 1100, .max_cols = 4200, .max_elements = 9000};
  // Huge strides are left to the others: here they would touch a page for each of very many rows.
  return {.max_rows = 70'000, .max_cols = 70'000, .max_elements = 140'000, .max_extent = 1 << 22};
}

template <class T>
Reduction<T> draw_reduction(warpfuzz::Case& c) {
  using Kernel = dense::Operator;
  using Oracle = warpfuzz::oracles::dense::Operator;
  constexpr std::array kOperators = {
      std::pair{Kernel::Sum, Oracle::Sum},           std::pair{Kernel::Min, Oracle::Min},
      std::pair{Kernel::Max, Oracle::Max},           std::pair{Kernel::L0Norm, Oracle::L0Norm},
      std::pair{Kernel::L1Norm, Oracle::L1Norm},     std::pair{Kernel::L2Norm, Oracle::L2Norm},
      std::pair{Kernel::LInfNorm, Oracle::LInfNorm}, std::pair{Kernel::LpNorm, Oracle::LpNorm}};
  const auto [kernel, oracle] = kOperators.at(c.alternative(
      "operator", {"sum", "min", "max", "l0-norm", "l1-norm", "l2-norm", "max-norm", "p-norm"}));
  if (kernel != Kernel::LpNorm) return {{kernel}, {oracle}};

  // The range that the oracle takes.
  warpfuzz::FloatOptions orders = warpfuzz::FloatOptions::finite(8);
  orders.min_magnitude = 0.125;
  orders.negative = false;
  const T drawn = c.real<T>("p (1 if 0)", orders);
  const T p = drawn == 0 ? 1 : drawn;
  return {{kernel, p}, {oracle, p}};
}

template Reduction<float> draw_reduction(warpfuzz::Case&);
template Reduction<double> draw_reduction(warpfuzz::Case&);

}  // namespace properties
