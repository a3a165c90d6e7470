#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

/// TFHE gate bootstrapping with one mask polynomial, in exact wrapping integers and with no transform. It is
/// a test oracle: its randomness is not cryptographic, and its keys protect nothing. A function throws
/// std::invalid_argument for parameters out of range and for operands of the wrong size. Link
/// `warpfuzz::oracle_tfhe`.
namespace warpfuzz::oracles::tfhe {

/// A word w stands for w / 2^32. True is encrypted as 1/8 and false as -1/8.
using Torus = uint32_t;
/// An LWE sample is its mask words and then its body. A polynomial is N words, constant term first, modulo
/// X^N + 1. A ring sample is a mask polynomial and then a body polynomial.
using Words = std::vector<Torus>;

/// The leading `count` digits of a word, of 1 to 16 bits each and at most 32 in all.
struct Digits {
  int count;
  int bits;
};

/// The defaults are the TFHE library's 80-bit set.
struct Parameters {
  size_t lwe_dimension = 500;  ///< The TFHE library calls it n.
  size_t ring_degree = 1024;   ///< The TFHE library calls it N. It is a power of two.
  Digits gadget = {2, 10};     ///< The TFHE library calls these l and Bgbit.
  Digits key_switch = {8, 2};  ///< The TFHE library calls these t and basebit.
  /// Standard deviations, as fractions of the torus. Noise is bell-shaped, and stays within 3.5 of them.
  double lwe_noise = 2.44e-5;
  double ring_noise = 7.18e-9;
};

/// Each word is 0 or 1.
struct SecretKey {
  Words lwe;
  Words ring;
};

struct CloudKey {
  Parameters parameters;
  /// A TGSW sample for each bit of the LWE key: 2l ring samples, the mask's levels first.
  Words bootstrapping;
  /// An LWE sample for each bit of the ring key, each digit and each digit value from 1 up.
  Words key_switching;
};

// Equal seeds give equal words on every platform.
SecretKey make_secret_key(const Parameters& parameters, uint64_t seed);
CloudKey make_cloud_key(const Parameters& parameters, const SecretKey& secret, uint64_t seed);
Words encrypt(const Parameters& parameters, const SecretKey& secret, bool bit, uint64_t seed);

/// Returns the sample's body, less the product of its mask and the key.
Torus phase(const Words& key, const Words& sample);
bool decrypt(const SecretKey& secret, const Words& sample);
/// Whether even the worst noise leaves every gate of every circuit right. Practical sets are only very likely
/// to be right, and do not pass.
bool always_decrypts(const Parameters& parameters);

Words negacyclic_product(const Words& a, const Words& b);
/// Returns a polynomial of signed digits for each level, the most significant first. It does not round.
std::vector<int32_t> decompose(const Words& polynomial, Digits gadget);
Words external_product(const Parameters& parameters, const Words& tgsw, const Words& ring_sample);
/// Returns a ring sample whose constant term is 1/8, with the sign of the sample's phase.
Words blind_rotate(const CloudKey& key, const Words& sample);
/// Returns the constant term, as an LWE sample under the ring key.
Words extract(const Words& ring_sample);
Words key_switch(const CloudKey& key, const Words& extracted);

/// `AndNY` is (not a) and b, `OrYN` is a or (not b), and `Mux` is a ? b : c.
enum class Gate : uint8_t { Nand, And, Or, Nor, Xor, Xnor, AndNY, AndYN, OrNY, OrYN, Mux, Not, Copy };

size_t input_count(Gate gate);
/// These two ignore inputs that the gate does not take.
Words apply_gate(const CloudKey& key, Gate gate, const Words& a, const Words& b = {}, const Words& c = {});
bool truth(Gate gate, bool a, bool b = false, bool c = false);

/// A gate with the indices of its wires.
struct Step {
  Gate gate;
  size_t output;
  std::array<size_t, 3> inputs;
};

/// The wires after the steps have run in order, encrypted or in the clear.
std::vector<Words> evaluate(const CloudKey& key, const std::vector<Step>& steps, std::vector<Words> wires,
                            unsigned threads = 1);
std::vector<bool> evaluate(const std::vector<Step>& steps, std::vector<bool> wires);

}  // namespace warpfuzz::oracles::tfhe
