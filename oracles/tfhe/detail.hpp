#pragma once

#include <span>

#include "warpfuzz/oracles/tfhe.hpp"

/// What the oracle's own files share.
namespace warpfuzz::oracles::tfhe {

constexpr Torus kEighth = Torus{1} << 29;

/// What a 1 in digit `level` is worth.
constexpr Torus digit_weight(Digits digits, int level) {
  return Torus{1} << (32 - (level + 1) * digits.bits);
}

// Each throws std::invalid_argument with the cause.
void require_size(const char* what, size_t size, size_t expected);
void require_degree(size_t degree);
void require_valid(const char* what, Digits digits);
void require_valid(const Parameters& parameters);

/// The nearest multiple of 1 / 2N, as a number in [0, 2N). Halves round up.
size_t mod_switch(Torus word, size_t ring_degree);
/// What a gate of two inputs bootstraps.
Words linear_combination(Gate gate, const Words& a, const Words& b);

/// sum += a * b modulo X^N + 1. All three have N words, and N is a power of two.
void add_product(std::span<const Torus> a, std::span<const Torus> b, std::span<Torus> sum);

}  // namespace warpfuzz::oracles::tfhe
