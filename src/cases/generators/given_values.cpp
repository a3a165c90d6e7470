#include "cases/generators/given_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cases/floats.hpp"
#include "cases/recorder.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Kind = Literal::Kind;
using Event = FitEvent::Type;

/// These estimate what the host, the device and an oracle together hold for each element and sparse row.
constexpr uint64_t kBytesPerElement = 32;
constexpr uint64_t kBytesPerRow = 16;

/// Rounds given values to those that a draw allows, and tells the user what that has changed.
class Rounding {
 public:
  Rounding(const FloatOptions& options, bool single_precision)
      : domain_(options, single_precision), single_precision_(single_precision) {}

  double admit(long double value) {
    const double admitted = domain_.admit(static_cast<double>(value));
    const bool is_same = admitted == value || (std::isnan(admitted) && std::isnan(value));
    if (!is_same && changed_++ == 0) {
      first_ = fmt::format("{} becomes {}", static_cast<double>(value),
                           single_precision_ ? to_text(static_cast<float>(admitted)) : to_text(admitted));
    }
    return admitted;
  }

  void report(LiteralSupply& supply) const {
    if (changed_ == 0 || !supply.is_from_file()) return;
    std::string text =
        fmt::format("{} had to change to a {} that the property allows: {}", counted(changed_, "value"),
                    single_precision_ ? "float" : "double", first_);
    if (supply.must_be_exact()) supply.misfit(Event::WrongValues, std::move(text));
    supply.remark(Event::Altered, std::move(text));
  }

 private:
  FloatDomain domain_;
  bool single_precision_;
  uint64_t changed_ = 0;
  std::string first_;
};

/// Returns the rows or columns of a given matrix, if the property allows that many. They may exceed `max`,
/// which is mostly there for speed.
uint32_t fitted_extent(LiteralSupply& supply, const Literal& matrix, bool is_rows,
                       std::optional<uint32_t> fixed, uint32_t min, uint32_t max) {
  const auto given = static_cast<uint32_t>(is_rows ? matrix.rows : matrix.cols);
  const uint32_t extent = fixed ? *fixed : min == max ? min : std::max(given, min);
  if (!supply.is_from_file()) return extent;
  const std::string_view noun = is_rows ? "row" : "column";
  if (extent != given) {
    supply.misfit(Event::WrongShape,
                  fmt::format("it is {} x {}, and the property needs {}{}", matrix.rows, matrix.cols,
                              fixed || min == max ? "" : "at least ", counted(extent, noun)));
  }
  if (!fixed && given > max)
    supply.remark(Event::OverALimit, fmt::format("{} against {}", counted(given, noun), with_commas(max)));
  return extent;
}

}  // namespace

GivenArray::GivenArray(Case& c, std::string_view label, size_t count)
    : supply_(c.recorder().literals()), label_(label), count_(count) {
  if (supply_.is_open() || c.describing()) shape_ = supply_.take_shape(label, count);
}

GivenArray::Values GivenArray::arrange() {
  if (!supply_.is_open()) return std::nullopt;
  const Literal* given = supply_.take(label_, Kind::Dense, true);
  const bool fits = given == nullptr || (shape_ ? given->rows == shape_->rows && given->cols == shape_->cols
                                                : static_cast<size_t>(given->rows * given->cols) == count_);
  if (!fits && supply_.is_from_file()) {
    const std::string needed =
        shape_ ? fmt::format("{} x {}", shape_->rows, shape_->cols) : counted(count_, "value");
    supply_.misfit(Event::WrongShape,
                   fmt::format("it is {} where the property asks for {}, and no other draws fit it",
                               summary_of(*given), needed),
                   count_);
  }
  supply_.require_room(count_, kBytesPerElement, fmt::format("elements of {}", label_));
  if (given == nullptr) return std::nullopt;
  std::vector<long double> values(count_);
  const auto cols = static_cast<size_t>(shape_ ? shape_->cols : given->cols);
  for (size_t i = 0; i < given->values.size(); ++i) {
    const auto [row, col] = position_of(*given, i);
    if (col < cols && row * cols + col < count_) values[row * cols + col] = given->values[i];
  }
  return values;
}

GivenArray::Values GivenArray::given_floats(const FloatOptions& options, bool single_precision) {
  Values values = arrange();
  if (!values) return values;
  Rounding rounding(options, single_precision);
  for (long double& value : *values) value = rounding.admit(value);
  rounding.report(supply_);
  return values;
}

GivenArray::Values GivenArray::given_integers(Wide min, Wide max) {
  Values values = arrange();
  for (size_t i = 0; values && i < count_; ++i) {
    long double& value = (*values)[i];
    const auto allowed =
        std::clamp<long double>(std::isnan(value) ? 0 : std::trunc(value), static_cast<long double>(min),
                                static_cast<long double>(max));
    if (allowed != value && supply_.is_from_file()) {
      supply_.misfit(Event::WrongValues,
                     fmt::format("element {} is {}, and the property needs whole numbers from {} to {}", i,
                                 static_cast<double>(value), min, max));
    }
    value = allowed;
  }
  return values;
}

void GivenArray::record(Literal::Element element, const std::function<long double(size_t)>& value_at) {
  Literal array = {Kind::Dense, element, shape_ ? shape_->rows : static_cast<int64_t>(count_),
                   shape_ ? shape_->cols : 1};
  const bool too_large = count_ > kMaxRecordedValues;
  for (size_t i = 0; i < count_ && !too_large; ++i) array.values.push_back(value_at(i));
  supply_.record_input(label_, array, too_large);
}

template <typename T>
std::optional<CsrMatrix<T>> given_sparse_matrix(Case& c, std::string_view label, const SparseLimits& limits,
                                                std::optional<uint32_t> rows, std::optional<uint32_t> cols) {
  LiteralSupply& supply = c.recorder().literals();
  const Literal* given = take_literal(c, label, Kind::Sparse);
  if (given == nullptr && supply.any()) supply.require_room(rows.value_or(0), kBytesPerRow, "rows");
  if (given == nullptr) return std::nullopt;
  CsrMatrix<T> matrix = {fitted_extent(supply, *given, true, rows, limits.min_rows, limits.max_rows),
                         fitted_extent(supply, *given, false, cols, limits.min_cols, limits.max_cols)};
  supply.require_room(matrix.rows, kBytesPerRow, "rows");
  matrix.offsets.resize(size_t{matrix.rows} + 1);
  Rounding rounding(limits.values, std::is_same_v<T, float>);
  for (size_t i = 0; i < given->values.size(); ++i) {
    const auto [row, col] = given->positions[i];
    if (row >= matrix.rows || col >= matrix.cols) continue;
    ++matrix.offsets[row + 1];
    matrix.columns.push_back(col);
    matrix.values.push_back(static_cast<T>(rounding.admit(given->values[i])));
  }
  rounding.report(supply);
  std::partial_sum(matrix.offsets.begin(), matrix.offsets.end(), matrix.offsets.begin());
  return matrix;
}

template <typename T>
void record_sparse_matrix(Case& c, std::string_view label, const CsrMatrix<T>& matrix) {
  Literal sparse = {Kind::Sparse,
                    std::is_same_v<T, float> ? Literal::Element::Float : Literal::Element::Double,
                    matrix.rows, matrix.cols};
  const bool too_large = matrix.entries() > kMaxRecordedValues;
  for (uint32_t i = 0, row = 0; i < matrix.entries() && !too_large; ++i) {
    while (matrix.offsets[row + 1] <= i) ++row;
    sparse.positions.push_back({row, matrix.columns[i]});
    sparse.values.push_back(matrix.values[i]);
  }
  c.recorder().literals().record_input(label, sparse, too_large);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses.
#define WARPFUZZ_INSTANTIATE(T)                                                                        \
  template std::optional<CsrMatrix<T>> given_sparse_matrix(                                            \
      Case&, std::string_view, const SparseLimits&, std::optional<uint32_t>, std::optional<uint32_t>); \
  template void record_sparse_matrix(Case&, std::string_view, const CsrMatrix<T>&)
// NOLINTEND(bugprone-macro-parentheses)
WARPFUZZ_INSTANTIATE(float);
WARPFUZZ_INSTANTIATE(double);
#undef WARPFUZZ_INSTANTIATE

std::optional<BigInteger> given_number(Case& c, std::string_view label, size_t bits) {
  LiteralSupply& supply = c.recorder().literals();
  const Literal* given = supply.take(label, Kind::Numbers);
  if (given == nullptr) return std::nullopt;
  BigInteger number = given->numbers[0];
  const size_t length = bit_length_of(number);
  if (length > bits && supply.is_from_file()) {
    supply.misfit(Event::TooWide,
                  fmt::format("a number has {} bits, and the property takes at most {}", length, bits), bits);
  }
  number.resize((bits + 31) / 32);
  if (bits % 32 != 0) number.back() &= (uint32_t{1} << bits % 32) - 1;
  return number;
}

void record_number(Case& c, std::string_view label, const BigInteger& number) {
  record_input(c, label, {.kind = Kind::Numbers, .element = Literal::Element::Integer, .numbers = {number}});
}

}  // namespace warpfuzz
