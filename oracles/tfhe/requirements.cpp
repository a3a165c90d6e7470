#include <fmt/core.h>

#include <bit>
#include <stdexcept>

#include "oracles/tfhe/detail.hpp"

namespace warpfuzz::oracles::tfhe {

void require_size(const char* what, size_t size, size_t expected) {
  if (size != expected)
    throw std::invalid_argument(fmt::format("{} has {} words, not {}", what, size, expected));
}

void require_degree(size_t degree) {
  if (!std::has_single_bit(degree) || degree > size_t{1} << 30) {
    throw std::invalid_argument(fmt::format("the ring degree {} is not a power of two up to 2^30", degree));
  }
}

void require_valid(const char* what, Digits digits) {
  if (digits.bits < 1 || digits.bits > 16 || digits.count < 1 || digits.count > 32 / digits.bits) {
    throw std::invalid_argument(
        fmt::format("{} cannot have {} digits of {} bits", what, digits.count, digits.bits));
  }
}

void require_valid(const Parameters& parameters) {
  require_degree(parameters.ring_degree);
  require_valid("the gadget", parameters.gadget);
  require_valid("the key switch", parameters.key_switch);
  for (const double noise : {parameters.lwe_noise, parameters.ring_noise}) {
    const bool in_range = noise >= 0 && noise <= 1;
    if (!in_range) throw std::invalid_argument(fmt::format("the noise {} is not between 0 and 1", noise));
  }
}

}  // namespace warpfuzz::oracles::tfhe
