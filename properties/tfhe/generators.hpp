#pragma once

#include <string_view>
#include <warpfuzz/warpfuzz.hpp>

#include "tfhe/tfhe.hpp"
#include "warpfuzz/oracles/tfhe.hpp"

namespace properties::fhe {

namespace oracle = warpfuzz::oracles::tfhe;
using oracle::Parameters;
using oracle::Words;
using tfhe::Field;
using tfhe::Torus;

/// Only the ring degree is drawn. Simplest: 8.
Parameters draw_ring(warpfuzz::Case& c);

/// Any that the kernels take, however lossy. Simplest: n = 1, N = 8, and single digits.
Parameters draw_parameters(warpfuzz::Case& c);

struct Scheme {
  Parameters parameters;
  bool decrypts;  ///< Whether gates can be held to their truth tables.
};

/// Mostly parameters under which every circuit decrypts, with as much noise as that allows.
Scheme draw_scheme(warpfuzz::Case& c);

/// The most items for a batch: `ordinary`, or in a large case what fits, up to the `large` that the oracle
/// can judge in seconds.
size_t most_items(warpfuzz::Case& c, size_t ordinary, size_t large);

/// Any words, often on either side of the boundaries at which a stage rounds or carries.
Words draw_words(warpfuzz::Case& c, std::string_view label, size_t count);

/// Twiddles and keys on the device, complete when it has been made. Either key may be empty.
class DeviceKeys {
 public:
  DeviceKeys(warpfuzz::Case& c, const oracle::CloudKey& key);

  const tfhe::Context& context() const { return context_; }

 private:
  warpfuzz::DeviceBuffer<Field> twiddles_;
  warpfuzz::DeviceBuffer<Field> bootstrapping_;
  warpfuzz::DeviceBuffer<Torus> key_switching_;
  tfhe::Context context_;
};

}  // namespace properties::fhe
