#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "oracles/tfhe/detail.hpp"

namespace warpfuzz::oracles::tfhe {
namespace {

/// In standard deviations. A sum of four uniform numbers stays within the square root of 12.
constexpr double kNoiseBound = 3.5;

/// The standard fixes the engine's sequence but not that of its distributions, so none of those is used.
class Randomness {
 public:
  /// Each purpose has a sequence of its own, so that one seed may serve them all.
  enum Purpose : uint8_t { ForSecretKey, ForCloudKey, ForEncryption };
  Randomness(uint64_t seed, Purpose purpose) : engine_(3 * seed + purpose) {}

  Words words(size_t count, Torus mask = UINT32_MAX) {
    Words drawn(count);
    for (Torus& word : drawn) word = static_cast<Torus>(engine_()) & mask;
    return drawn;
  }

  Torus noise(double deviation) {
    constexpr double kUnit = 0x1p16 * 1.7320508075688772;  // 2^32 over the deviation of the sum below.
    uint64_t bits = engine_();
    int64_t sum = 0;
    for (int term = 0; term < 4; ++term, bits >>= 16) sum += static_cast<int64_t>(bits & 0xffff);
    return static_cast<Torus>(static_cast<int64_t>(static_cast<double>(sum - 0x1fffe) * kUnit * deviation));
  }

 private:
  std::mt19937_64 engine_;
};

Torus dot(const Words& key, const Words& mask) {
  return std::inner_product(key.begin(), key.end(), mask.begin(), Torus{0});
}

void append(Words& to, const Words& words) { to.insert(to.end(), words.begin(), words.end()); }

Words lwe_sample(const Words& key, Torus message, double deviation, Randomness& random) {
  Words sample = random.words(key.size() + 1);
  sample.back() = dot(key, sample) + message + random.noise(deviation);
  return sample;
}

Words ring_sample_of_zero(const Words& key, double deviation, Randomness& random) {
  Words sample = random.words(key.size());
  Words body = negacyclic_product(sample, key);
  for (Torus& word : body) word += random.noise(deviation);
  append(sample, body);
  return sample;
}

Words bootstrapping_key(const Parameters& parameters, const SecretKey& secret, Randomness& random) {
  Words key;
  for (const Torus bit : secret.lwe) {
    for (const size_t constant_term : {size_t{0}, parameters.ring_degree}) {
      for (int level = 0; level < parameters.gadget.count; ++level) {
        Words row = ring_sample_of_zero(secret.ring, parameters.ring_noise, random);
        row[constant_term] += bit * digit_weight(parameters.gadget, level);
        append(key, row);
      }
    }
  }
  return key;
}

Words key_switching_key(const Parameters& parameters, const SecretKey& secret, Randomness& random) {
  const Digits digits = parameters.key_switch;
  Words key;
  for (const Torus bit : secret.ring) {
    for (int level = 0; level < digits.count; ++level) {
      for (Torus value = 1; value < Torus{1} << digits.bits; ++value) {
        const Torus message = bit * value * digit_weight(digits, level);
        append(key, lwe_sample(secret.lwe, message, parameters.lwe_noise, random));
      }
    }
  }
  return key;
}

void require_fitting(const Parameters& parameters, const SecretKey& secret) {
  require_valid(parameters);
  require_size("the LWE key", secret.lwe.size(), parameters.lwe_dimension);
  require_size("the ring key", secret.ring.size(), parameters.ring_degree);
}

double last_place(Digits digits) { return std::ldexp(1, -digits.count * digits.bits); }

}  // namespace

SecretKey make_secret_key(const Parameters& parameters, uint64_t seed) {
  require_valid(parameters);
  Randomness random(seed, Randomness::ForSecretKey);
  return {random.words(parameters.lwe_dimension, 1), random.words(parameters.ring_degree, 1)};
}

CloudKey make_cloud_key(const Parameters& parameters, const SecretKey& secret, uint64_t seed) {
  require_fitting(parameters, secret);
  Randomness random(seed, Randomness::ForCloudKey);
  return {parameters, bootstrapping_key(parameters, secret, random),
          key_switching_key(parameters, secret, random)};
}

Words encrypt(const Parameters& parameters, const SecretKey& secret, bool bit, uint64_t seed) {
  require_fitting(parameters, secret);
  Randomness random(seed, Randomness::ForEncryption);
  return lwe_sample(secret.lwe, bit ? kEighth : -kEighth, parameters.lwe_noise, random);
}

Torus phase(const Words& key, const Words& sample) {
  require_size("the sample", sample.size(), key.size() + 1);
  return sample.back() - dot(key, sample);
}

bool decrypt(const SecretKey& secret, const Words& sample) {
  return static_cast<int32_t>(phase(secret.lwe, sample)) > 0;
}

bool always_decrypts(const Parameters& parameters) {
  require_valid(parameters);
  const auto dimension = static_cast<double>(parameters.lwe_dimension);
  const auto degree = static_cast<double>(parameters.ring_degree);
  const Digits gadget = parameters.gadget, digits = parameters.key_switch;
  // A round adds the key's noise times 2lN digits, and what the decomposition cut off times the ring key.
  const double round_error =
      gadget.count * degree * (1 << gadget.bits) * kNoiseBound * parameters.ring_noise +
      (degree + 1) * last_place(gadget);
  const double switch_error =
      degree * (digits.count * kNoiseBound * parameters.lwe_noise + last_place(digits) / 2);
  // The noisiest wire is a multiplexer's, with two rotations. A gate adds two wires and rounds n + 1 words;
  // XOR doubles both the noise and the margin.
  const double wire_error = 2 * dimension * round_error + switch_error;
  return 2 * wire_error + (dimension + 1) / (4 * degree) < 1.0 / 8;
}

}  // namespace warpfuzz::oracles::tfhe
