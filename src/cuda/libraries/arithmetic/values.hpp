#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

/// Every routine widens its operands to double precision, computes there, and rounds its result once. So one
/// product of Eigen's serves all types.
namespace warpfuzz::libraries {

/// These have the numbers of `cudaDataType`. A program may pass others.
enum class DataType : int {
  F32 = 0,
  F64 = 1,
  F16 = 2,
  I8 = 3,
  C32 = 4,
  C64 = 5,
  I32 = 10,
  BF16 = 14,
};

/// It is zero for a type that is not listed above.
size_t size_of(DataType type);
inline bool is_complex(DataType type) { return type == DataType::C32 || type == DataType::C64; }

using Number = std::complex<double>;

/// The product of two real numbers stays real even if one is infinite.
inline Number times(Number a, Number b) {
  if (a.imag() == 0 && b.imag() == 0) return a.real() * b.real();
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// A column-major matrix on the host.
class Values {
 public:
  /// All elements are zero.
  Values(size_t rows, size_t columns, bool is_complex);
  Values(size_t rows, size_t columns, DataType type, std::span<const std::byte> elements);

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  size_t size() const { return real_.size(); }
  Number at(size_t index) const { return {real_[index], imaginary_.empty() ? 0 : imaginary_[index]}; }
  void set(size_t index, Number number) {
    real_[index] = number.real();
    if (!imaginary_.empty()) imaginary_[index] = number.imag();
  }
  /// Floating-point types round to nearest, and integers wrap.
  std::vector<std::byte> encoded_as(DataType type) const;

  void transpose();
  void conjugate();
  void reverse();
  void scale(Number factor);
  void add(Number factor, const Values& term);
  /// Either both are complex, or neither is.
  static Values product(const Values& a, const Values& b);

 private:
  size_t rows_;
  size_t columns_;
  std::vector<double> real_;
  std::vector<double> imaginary_;  ///< It is empty in a real matrix.
};

}  // namespace warpfuzz::libraries
