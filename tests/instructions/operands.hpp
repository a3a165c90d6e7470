#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace warpfuzz::testing {

/// What an operand of a form holds, and which values it is given.
struct OperandKind {
  enum Style : uint8_t {
    Any,      ///< The edges of its type, then random values.
    Nonzero,  ///< Any but zero.
    Number,   ///< Any but NaN.
    Tame,     ///< Floats whose magnitude is from 1/16 to 4.
    Whole,    ///< Floats that are whole numbers from -4 to 4.
    Count,    ///< Mostly up to 70: shifts, positions and lengths.
    Below,    ///< From zero up to `limit`.
  };

  /// `name` is a PTX type, perhaps after a style and "_"; or "count"; or "below" and a limit. Throws
  /// `std::invalid_argument`.
  explicit OperandKind(std::string_view name);

  bool is_float() const { return exponent_bits != 0; }
  uint32_t element_bits() const { return is_float() ? 1 + exponent_bits + fraction_bits : bits / elements; }
  /// Of one element of a float.
  double value(uint64_t operand, uint32_t element) const;

  Style style = Any;
  uint32_t bits = 32;  ///< Of its register; 1 for a predicate.
  uint32_t elements = 1;
  uint32_t exponent_bits = 0;
  uint32_t fraction_bits = 0;
  uint32_t limit = 0;
};

/// The values of input `position`, the same on every machine. The first two inputs run through all pairs of
/// edges; an input that is `alone` goes on to random values sooner. Any change here needs new recordings.
std::vector<uint64_t> operand_values(const OperandKind& kind, size_t position, bool alone, size_t cases);

}  // namespace warpfuzz::testing
