#include "warpfuzz/oracles/dense.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "oracles/sums.hpp"

namespace warpfuzz::oracles::dense {
namespace {

using Line = Eigen::Array<Real, Eigen::Dynamic, 1>;
using Table = Eigen::Array<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

// NVIDIA's figures for these functions come from tests and are not guaranteed, so both leave room.
constexpr int kExpUlps = 4;
constexpr int kPowUlps = 16;

Eigen::Map<const Table> table_of(const Matrix& matrix) {
  if (matrix.values.size() != matrix.rows * matrix.cols)
    throw std::invalid_argument("a dense matrix does not have rows x cols values");
  return {matrix.values.data(), static_cast<Eigen::Index>(matrix.rows),
          static_cast<Eigen::Index>(matrix.cols)};
}

bool are_whole_numbers(const Line& line) {
  return std::all_of(line.begin(), line.end(), [](Real x) { return x == std::rint(x); });
}

SumFacts facts_of(const Line& terms, bool exact_whole_numbers) {
  const Line finite = terms.isFinite().select(terms, 0);
  return {.positive = finite.max(0).sum(),
          .negative = finite.min(0).sum(),
          .special = terms.isFinite().select(0, terms).sum(),
          .nonzero = static_cast<size_t>((terms != 0).count()),
          .exact_whole_numbers = exact_whole_numbers};
}

Enclosure sum_of(const Line& terms, const Format& format, ErrorBound term_error = {}) {
  return enclose_sum(facts_of(terms, are_whole_numbers(terms)), term_error, format);
}

Real maximum_of(const Line& line, Real if_empty) {
  if (line.size() == 0) return if_empty;
  return line.isNaN().any() ? kNan : line.maxCoeff();
}

/// The bound on a sum is symmetric, but a sum of magnitudes is never negative.
Real non_negative(Real x) { return x < 0 ? 0 : x; }

Enclosure l2_norm(const Line& line, const Format& format) {
  const Enclosure squares =
      enclose_sum(facts_of(line.square(), are_whole_numbers(line)), format.rounding(), format);
  return squares.map([](Real x) { return std::sqrt(non_negative(x)); }).widened(format.rounding(), format);
}

Enclosure lp_norm(const Line& line, Real p, const Format& format) {
  if (std::isnan(p) || p < 0.125 || p > 8)
    throw std::invalid_argument("the p of a norm must be from 1/8 to 8");
  const Line powers = line.unaryExpr([&](Real x) { return std::pow(std::abs(x), p); });
  const Enclosure sum = enclose_sum(facts_of(powers, false), format.ulps(kPowUlps), format);
  const auto root = [&](Real exponent) {
    return sum.map([&](Real x) { return std::pow(non_negative(x), exponent); });
  };
  // The kernel's 1 / p is itself rounded.
  const Enclosure roots = root((1 - format.unit_roundoff) / p) | root((1 + format.unit_roundoff) / p);
  return roots.widened(format.ulps(kPowUlps), format);
}

Enclosure reduce(Reduction reduction, const Line& line, const Format& format) {
  switch (reduction.op) {
    case Operator::Sum: return sum_of(line, format);
    case Operator::Min: return Enclosure(-maximum_of(-line, -kInfinity));
    case Operator::Max: return Enclosure(maximum_of(line, -kInfinity));
    case Operator::L0Norm: return sum_of((line != 0).cast<Real>(), format);
    case Operator::L1Norm: return sum_of(line.abs(), format);
    case Operator::L2Norm: return l2_norm(line, format);
    case Operator::LInfNorm: return Enclosure(maximum_of(line.abs(), 0));
    case Operator::LpNorm: return lp_norm(line, reduction.p, format);
  }
  return {};
}

Enclosure scaled(const Enclosure& value, Real factor, const Format& format) {
  return value.map([&](Real x) { return factor * x; }).widened(format.rounding(), format);
}

/// An atomic addition of floats in global memory flushes its subnormal operands and result to zero.
ErrorBound atomic_flush(const Format& format) {
  return {.absolute = format.digits == std::numeric_limits<float>::digits ? 2 * format.smallest_normal : 0};
}

void append_softmax(const Line& row, const Format& format, std::vector<Enclosure>& results) {
  const Real maximum = maximum_of(row, 0);
  if (!std::isfinite(maximum)) {
    results.insert(results.end(), row.size(), Enclosure(kNan));
    return;
  }
  // Further down, the exponential is far below the least double, and the bound below needs a small error.
  constexpr Real kLowestExponent = -2000;
  const Line exponents = (row - maximum).max(kLowestExponent);
  const Line terms = exponents.exp();
  const ErrorBound in_exp = format.ulps(kExpUlps);
  const Line errors = terms * (in_exp.relative - 2 * format.unit_roundoff * exponents) + in_exp.absolute;

  const ErrorBound mean_error = {.absolute = errors.mean()};
  const Enclosure total = enclose_sum(facts_of(terms, false), mean_error, format);
  // The maximum's term is 1, so the total is never near zero.
  const Enclosure scale =
      total.map([](Real x) { return 1 / std::max(x, Real{0.5}); }).widened(format.rounding(), format);
  for (Eigen::Index i = 0; i < row.size(); ++i) {
    results.push_back(scaled(scale, terms[i] - errors[i], format) |
                      scaled(scale, terms[i] + errors[i], format));
  }
}

}  // namespace

std::vector<Enclosure> product(const Matrix& a, const Matrix& b, ErrorBound term_error) {
  if (a.cols != b.rows) throw std::invalid_argument("the inner sizes of a dense product differ");
  const ErrorBound rounding = a.format.rounding();
  const ErrorBound error = {term_error.relative * (1 + rounding.relative) + rounding.relative,
                            term_error.absolute * (1 + rounding.relative) + rounding.absolute};
  const bool exact_terms = term_error.relative == 0 && term_error.absolute == 0;
  std::vector<Enclosure> results;
  for (Eigen::Index i = 0; i < table_of(a).rows(); ++i) {
    const Line row = table_of(a).row(i).transpose();
    for (Eigen::Index j = 0; j < table_of(b).cols(); ++j) {
      const Line column = table_of(b).col(j);
      const bool exact = exact_terms && are_whole_numbers(row) && are_whole_numbers(column);
      results.push_back(enclose_sum(facts_of(row * column, exact), error, a.format));
    }
  }
  return results;
}

std::vector<Enclosure> add_row_sum(Real alpha, const Matrix& matrix, Real beta, const Matrix& old) {
  const Format& format = matrix.format;
  std::vector<Enclosure> results;
  for (Eigen::Index col = 0; col < table_of(matrix).cols(); ++col) {
    const Enclosure sum = sum_of(table_of(matrix).col(col), format, atomic_flush(format));
    const Enclosure kept = beta == 0 ? Enclosure(0) : scaled(Enclosure(old.values.at(col)), beta, format);
    results.push_back((scaled(sum, alpha, format) + kept).widened(format.rounding(), format));
  }
  return results;
}

std::vector<Enclosure> reduce_rows(Reduction reduction, const Matrix& matrix) {
  std::vector<Enclosure> results;
  for (Eigen::Index row = 0; row < table_of(matrix).rows(); ++row) {
    results.push_back(reduce(reduction, table_of(matrix).row(row).transpose(), matrix.format));
  }
  return results;
}

std::vector<Enclosure> reduce_columns(Reduction reduction, const Matrix& matrix) {
  std::vector<Enclosure> results;
  for (Eigen::Index col = 0; col < table_of(matrix).cols(); ++col) {
    results.push_back(reduce(reduction, table_of(matrix).col(col), matrix.format));
  }
  return results;
}

std::vector<Enclosure> softmax(const Matrix& matrix) {
  std::vector<Enclosure> results;
  if (matrix.cols == 0) return results;
  results.reserve(matrix.values.size());
  for (Eigen::Index row = 0; row < table_of(matrix).rows(); ++row) {
    append_softmax(table_of(matrix).row(row).transpose(), matrix.format, results);
  }
  return results;
}

std::vector<int> arg_max(const Matrix& matrix) {
  std::vector<int> columns;
  for (Eigen::Index row = 0; row < table_of(matrix).rows(); ++row) {
    const Line line = table_of(matrix).row(row).transpose();
    const Real maximum = maximum_of(line, 0);
    const auto first =
        std::find_if(line.begin(), line.end(), [&](Real x) { return x == maximum || std::isnan(x); });
    columns.push_back(first == line.end() ? -1 : static_cast<int>(first - line.begin()));
  }
  return columns;
}

}  // namespace warpfuzz::oracles::dense
