#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

/// TFHE gate bootstrapping in exact integer arithmetic. Pointers are device pointers, and an array holds a
/// batch's items end to end. A launcher only enqueues work on the batch's stream, and returns
/// cudaErrorInvalidValue for parameters out of range.
namespace tfhe {

/// A word w stands for w / 2^32. An LWE sample is its mask words and then its body. A polynomial is N words,
/// constant term first, modulo X^N + 1. A ring sample is a mask polynomial and then a body polynomial.
using Torus = uint32_t;

/// A residue below `kPrime`.
using Field = uint64_t;
constexpr Field kPrime = 0xffffffff00000001;
/// Of order 2^32.
constexpr Field kRoot = 0xa70dc47e4cbdf43f;

constexpr int kMinRingDegree = 8;
constexpr int kMaxRingDegree = 1024;
/// Keeps the sums of an external product below kPrime / 2, which makes them exact.
constexpr int kMaxGadgetBits = 16;
constexpr int kMaxKeySwitchBits = 8;
/// Does the same for `negacyclic_product`.
constexpr int32_t kMaxFactor = 1 << 20;

/// The leading `count` digits of a word, of `bits` bits each and at most 32 in all.
struct Digits {
  int count;
  int bits;
};

struct Parameters {
  int lwe_dimension = 500;  ///< n.
  int ring_degree = 1024;   ///< N, a power of two.
  Digits gadget = {2, 10};  ///< Its count is l.
  Digits key_switch = {8, 2};
};

/// A launcher reads only the tables that it needs.
struct Context {
  Parameters parameters;
  const Field* twiddles = nullptr;  ///< From `make_twiddles`.
  /// From `transform_key`: n TGSW samples, each of 2l ring samples, the mask's levels first.
  const Field* bootstrapping_key = nullptr;
  /// An LWE sample for each of N coefficients, each digit and each digit value from 1 up.
  const Torus* key_switching_key = nullptr;
};

struct Batch {
  size_t count = 0;
  cudaStream_t stream = nullptr;
};

/// Writes 2N values.
cudaError_t make_twiddles(const Parameters& parameters, cudaStream_t stream, Field* twiddles);

/// Value i is the polynomial at psi^(2r + 1), where r is i with its bits reversed and psi is
/// kRoot^(2^32 / 2N). `out` may be `in`.
cudaError_t forward_ntt(const Context& context, Batch batch, const Field* in, Field* out);
cudaError_t inverse_ntt(const Context& context, Batch batch, const Field* in, Field* out);

/// The forward transform of polynomials whose words are read as signed.
cudaError_t transform_key(const Context& context, Batch batch, const Torus* polynomials, Field* out);

/// No coefficient of `a` may exceed `kMaxFactor` in magnitude. `out` may be `b`.
cudaError_t negacyclic_product(const Context& context, Batch batch, const int32_t* a, const Torus* b,
                               Torus* out);

/// Makes l polynomials of signed digits from each polynomial, the most significant first. It does not round.
cudaError_t decompose(const Context& context, Batch batch, const Torus* polynomials, int32_t* digits);

/// Multiplies ring samples by the first TGSW sample of the bootstrapping key. `out` may be `in`.
cudaError_t external_product(const Context& context, Batch batch, const Torus* in, Torus* out);

/// From an LWE sample, a ring sample whose constant term is 1/8 with the sign of that sample's phase.
cudaError_t blind_rotate(const Context& context, Batch batch, const Torus* samples, Torus* ring_samples);

/// The constant term of a ring sample, as an LWE sample of dimension N.
cudaError_t extract(const Context& context, Batch batch, const Torus* ring_samples, Torus* extracted);

/// From dimension N to dimension n.
cudaError_t key_switch(const Context& context, Batch batch, const Torus* extracted, Torus* samples);

/// `AndNY` is (not a) and b, `OrYN` is a or (not b), and `Mux` is a ? b : c.
enum class GateKind : uint32_t { Nand, And, Or, Nor, Xor, Xnor, AndNY, AndYN, OrNY, OrYN, Mux, Not, Copy };

constexpr int input_count(GateKind kind) {
  if (kind == GateKind::Not || kind == GateKind::Copy) return 1;
  return kind == GateKind::Mux ? 3 : 2;
}

/// Names its wires by their indices in an array of LWE samples. Inputs that its kind does not take are
/// ignored.
struct Gate {
  GateKind kind;
  uint32_t output;
  uint32_t inputs[3];
};

/// Runs a block for each gate. A gate may overwrite its own inputs, but no wire of another gate in the batch.
cudaError_t apply_gates(const Context& context, Batch batch, const Gate* gates, Torus* wires);

}  // namespace tfhe
