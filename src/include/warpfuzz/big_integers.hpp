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

/// Below 2^bits, with any number of significant bits: small, all ones, a power of two, uniform, long runs of
/// equal bits, or 32- or 64-bit limbs from the edges (0, 1, sign bit, all ones). Simplest: 0.
BigInteger draw_big_integer(Case& c, std::string_view label, size_t bits);

/// A second operand, below 2^bits: independent of `other`, or equal to it, next to it, its complement or
/// negation, equal in its high part, or such that a sum carries or a difference borrows along a run of words.
/// Simplest: 0.
BigInteger draw_related_big_integer(Case& c, std::string_view label, size_t bits, const BigInteger& other);

struct ModulusOptions {
  bool odd = true;
  bool full_width = false;  ///< The top bit is set.
};

/// Below 2^bits, and at least 3 if odd, else 1. `bits` is at least 2. Favours 2^k - small and 2^k + small.
BigInteger draw_modulus(Case& c, std::string_view label, size_t bits, const ModulusOptions& options = {});

/// Below `modulus`, which is not zero, with as many words. Favours values just under it. Simplest: 0.
BigInteger draw_residue(Case& c, std::string_view label, const BigInteger& modulus);

namespace detail {
/// Such as "0x1_ffffffff_00000000".
std::string to_hex(const BigInteger& number);
}  // namespace detail

}  // namespace warpfuzz
