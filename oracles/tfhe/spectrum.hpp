#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace oracles::tfhe {

/// What a negacyclic NTT must give, by Horner's rule at each point: value i is the polynomial at psi^(2r + 1)
/// modulo `prime`, where r is i with its bits reversed. `root` has order 2^32, and psi is its power of order
/// 2N. N is a power of two.
std::vector<uint64_t> spectrum(std::span<const uint64_t> polynomial, uint64_t prime, uint64_t root);

}  // namespace oracles::tfhe
