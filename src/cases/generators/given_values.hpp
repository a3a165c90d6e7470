#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "cases/literals/supply.hpp"
#include "warpfuzz/big_integers.hpp"
#include "warpfuzz/case.hpp"
#include "warpfuzz/sparse.hpp"

/// The built-in generators' side of literal data. Each `given_` function returns nothing if the case has no
/// data for the draw. A file that does not suit the draw ends the case; other data is cropped, padded with
/// zeros and clamped until it does.
namespace warpfuzz {

/// One call of a generator of bulk data.
class GivenArray {
 public:
  using Values = std::optional<std::vector<long double>>;

  GivenArray(Case& c, std::string_view label, size_t count);

  Values given_floats(const FloatOptions& options, bool single_precision);
  Values given_integers(Wide min, Wide max);
  /// For reports, whether the values were given or generated.
  void record(Literal::Element element, const std::function<long double(size_t)>& value_at);

 private:
  Values arrange();

  LiteralSupply& supply_;
  std::string_view label_;
  size_t count_;
  std::optional<LiteralSupply::Shape> shape_;  ///< If the values fill a matrix that has been drawn.
};

/// `rows` and `cols` are set if the property has fixed them. `T` is `float` or `double`.
template <typename T>
std::optional<CsrMatrix<T>> given_sparse_matrix(Case& c, std::string_view label, const SparseLimits& limits,
                                                std::optional<uint32_t> rows, std::optional<uint32_t> cols);
template <typename T>
void record_sparse_matrix(Case& c, std::string_view label, const CsrMatrix<T>& matrix);

/// With the words of `bits` bits.
std::optional<BigInteger> given_number(Case& c, std::string_view label, size_t bits);
void record_number(Case& c, std::string_view label, const BigInteger& number);

}  // namespace warpfuzz
