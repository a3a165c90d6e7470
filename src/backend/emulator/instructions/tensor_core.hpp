#pragma once

#include "backend/emulator/instructions/float_formats.hpp"
#include "backend/emulator/instructions/matrix.hpp"

/// D = A * B + C as Hopper's tensor cores round it. A `double` holds every element exactly.
namespace warpfuzz::emulator {

/// The most elements that a factor has.
inline constexpr size_t kLargestMatrix = 4096;

struct Arithmetic {
  Element left;
  Element right;
  Element addend;
  Element sum;
  Rounding rounding = Rounding::NearestEven;  ///< Only `double` has a choice.
  enum Integers : uint8_t { Wraps, Saturates, CountsDifferences } integers = Wraps;
  /// The terms of a float sum are cut off so many bits below the largest exponent, and so is a sum that has
  /// more.
  uint32_t fraction_bits = 25;

  /// `wgmma` keeps no more for factors of 8 bits.
  static constexpr uint32_t kFractionBitsOfFp8 = 13;
};

/// Its rows lie `stride` elements apart.
struct MatrixView {
  double* elements;
  size_t stride;

  double* row(size_t index) const { return elements + index * stride; }
  MatrixView from(size_t first_row, size_t first_column) const {
    return {row(first_row) + first_column, stride};
  }
};

/// Adds `left` times `right` to `sums`. The shape's `n` is a multiple of 8.
void multiply_add(MatrixView left, MatrixView right, MatrixView sums, MatrixShape shape,
                  const Arithmetic& arithmetic);

/// Gives the values of the elements that lie `shift` bits into 32 words. None is a `double`.
void widen_elements(const uint32_t* words, uint32_t shift, Element element, Lanes<double>& values);
/// Gives the bits of 32 sums, which are not of `double` either.
void narrow_sums(const Lanes<double>& sums, Element element, Lanes<uint32_t>& bits);

}  // namespace warpfuzz::emulator
