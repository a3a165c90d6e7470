#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// An unsigned number as little-endian 32-bit words. The generators give ceil(bits / 32) words, and describe
/// the number in hexadecimal.
using BigInteger = std::vector<uint32_t>;

/// Draws a number below 2^bits, with any number of significant bits. It may be small, all ones, a power of
/// two or uniform, or have long runs of equal bits, or 32- or 64-bit limbs of 0, 1, the sign bit or all ones.
/// It shrinks towards 0.
BigInteger draw_big_integer(Case& c, std::string_view label, size_t bits);

/// Draws a second operand below 2^bits. It may be independent of `other`, equal or next to it, its complement
/// or negation, equal in its high part, or such that a sum carries or a difference borrows along a run of
/// words. It shrinks towards 0.
BigInteger draw_related_big_integer(Case& c, std::string_view label, size_t bits, const BigInteger& other);

struct ModulusOptions {
  bool odd = true;
  bool full_width = false;  ///< The top bit is set.
};

/// Draws a modulus below 2^bits, often just above or below a power of two. It is at least 3 if it must be
/// odd, and otherwise at least 1. `bits` must be at least 2.
BigInteger draw_modulus(Case& c, std::string_view label, size_t bits, const ModulusOptions& options = {});

/// Draws a number below `modulus`, often just below, with as many words. It shrinks towards 0. `modulus` must
/// not be zero.
BigInteger draw_residue(Case& c, std::string_view label, const BigInteger& modulus);

namespace detail {
/// Writes a number in hexadecimal, as in "0x1_ffffffff_00000000".
std::string to_hex(const BigInteger& number);
}  // namespace detail

}  // namespace warpfuzz
