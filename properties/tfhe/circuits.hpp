#pragma once

#include <memory>
#include <vector>

#include "properties/tfhe/generators.hpp"
#include "tfhe/circuit.hpp"

namespace properties::fhe {

using Steps = std::vector<tfhe::Step>;

/// Gates that one launch may take: each has wires of its own, which it may repeat and overwrite.
/// Simplest: one NAND.
Steps draw_independent_gates(warpfuzz::Case& c);

/// A circuit on streams of its own, of every kind. A few gates on a few wires depend on each other in every
/// way; bulk gates follow them in layers. Simplest: one NAND on one stream.
class DrawnCircuit {
 public:
  explicit DrawnCircuit(warpfuzz::Case& c);

  const tfhe::Circuit& get() const { return circuit_; }

 private:
  cudaStream_t make_stream(warpfuzz::Case& c, size_t kind);

  std::vector<std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>> created_;
  tfhe::Circuit circuit_;
};

/// Keys, and encrypted bits for all the wires of some steps.
class Ciphertexts {
 public:
  Ciphertexts(warpfuzz::Case& c, const Scheme& scheme, const Steps& steps);

  const oracle::CloudKey& key() const { return key_; }
  /// The wires before the steps, end to end.
  Words words() const;

  /// Compares every word of the wires after the steps, and each decrypted bit.
  void expect_results(const Words& results, warpfuzz::Place place = warpfuzz::Place::here()) const;

 private:
  std::vector<bool> decrypted(const Words& words) const;

  warpfuzz::Case& case_;
  bool decrypts_;
  std::vector<oracle::Step> steps_;
  oracle::SecretKey secret_;
  oracle::CloudKey key_;
  std::vector<bool> bits_;
  std::vector<Words> wires_;
};

}  // namespace properties::fhe
