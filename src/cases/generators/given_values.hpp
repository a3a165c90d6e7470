#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "cases/literals/supply.hpp"
#include "warpfuzz/big_integers.hpp"
#include "warpfuzz/case.hpp"
#include "warpfuzz/sparse.hpp"

/// These let the built-in generators answer with literal data. Each `given_` function returns nothing if the
/// case has no data for the draw. A user's file that does not suit the draw ends the case. Data from a saved
/// or mutated case is instead cropped, padded with zeros and clamped until it suits.
namespace warpfuzz {

/// Supplies the given values for one call of `draw_floats` or `draw_integers`.
class GivenArray {
 public:
  using Values = std::optional<std::vector<long double>>;

  GivenArray(Case& c, std::string_view label, size_t count);

  Values given_floats(const FloatOptions& options, bool single_precision);
  Values given_integers(Wide min, Wide max);
  /// Records the array for reports, whether its values were given or generated.
  void record(Literal::Element element, const std::function<long double(size_t)>& value_at);

 private:
  Values arrange();

  LiteralSupply& supply_;
  std::string_view label_;
  size_t count_;
  /// It is set if the values fill a matrix whose shape was drawn earlier.
  std::optional<LiteralSupply::Shape> shape_;
};

/// `rows` and `cols` are set if the property has fixed them. `T` is `float` or `double`.
template <typename T>
std::optional<CsrMatrix<T>> given_sparse_matrix(Case& c, std::string_view label, const SparseLimits& limits,
                                                std::optional<uint32_t> rows, std::optional<uint32_t> cols);
template <typename T>
void record_sparse_matrix(Case& c, std::string_view label, const CsrMatrix<T>& matrix);

/// The result has as many words as `bits` bits need.
std::optional<BigInteger> given_number(Case& c, std::string_view label, size_t bits);
void record_number(Case& c, std::string_view label, const BigInteger& number);

}  // namespace warpfuzz
