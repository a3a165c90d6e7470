#pragma once

#include "tfhe/tfhe.hpp"

// A planted variant is built in a namespace of its own.
#ifndef TFHE_NAMESPACE
#define TFHE_NAMESPACE tfhe
#endif

namespace tfhe {

inline bool is_valid(Digits digits, int max_bits) {
  return digits.bits >= 1 && digits.bits <= max_bits && digits.count >= 1 && digits.count <= 32 / digits.bits;
}

inline bool is_valid(const Parameters& parameters) {
  const int degree = parameters.ring_degree;
  return parameters.lwe_dimension >= 1 && degree >= kMinRingDegree && degree <= kMaxRingDegree &&
         (degree & (degree - 1)) == 0 && is_valid(parameters.gadget, kMaxGadgetBits) &&
         is_valid(parameters.key_switch, kMaxKeySwitchBits);
}

}  // namespace tfhe
