#include "properties/tfhe/generators.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace properties::fhe {
namespace {

using warpfuzz::Case;
using warpfuzz::require_cuda;
using warpfuzz::Rng;
using warpfuzz::Span;

constexpr uint64_t kStandardKeyBytes = uint64_t{128} << 20;
constexpr uint64_t kMostBytesPerItem = uint64_t{256} << 10;
constexpr int kMaxKeySwitchBits = 4;  // The key doubles with each further bit.

int ceil_log2(size_t value) { return static_cast<int>(std::bit_width(value - 1)); }

/// In [min, max]. Each value is `ratio` times as likely as the one before, since cost grows with it.
int draw_low(Case& c, std::string_view label, int min, int max, double ratio) {
  return static_cast<int>(c.integer(label, min, max, [=](Rng& rng) {
    int value = min;
    while (value < max && rng.chance(ratio)) ++value;
    return value;
  }));
}

/// Keeps the key within a few thousand coefficients for each level.
size_t draw_lwe_dimension(Case& c, size_t degree, size_t at_most) {
  const size_t most = std::min(at_most, std::clamp<size_t>(2048 / degree, 3, 40));
  return draw_low(c, "n", 1, static_cast<int>(most), 0.6);
}

/// Keeps at least `precision` bits, if digits of the drawn width can.
oracle::Digits draw_digits(Case& c, std::string_view label, int max_bits, int precision) {
  oracle::Digits digits = {};
  {
    const Span span(c, label, Span::Voice::Quiet);
    digits.bits = max_bits - draw_low(c, "narrower by", 0, max_bits - 1, 1 - 2.0 / max_bits);
    const int most = 32 / digits.bits;
    digits.count = draw_low(c, "digits", std::min((precision - 1) / digits.bits + 1, most), most, 0.3);
  }
  c.note(label, " = ", digits.count, " x ", digits.bits, " bits");
  return digits;
}

/// None, or a power of two up to `most`.
double draw_noise(Case& c, std::string_view label, double most) {
  constexpr int kSteps = 4;
  const auto step = static_cast<int>(c.index(label, kSteps + 1));
  return step == 0 ? 0 : std::ldexp(1, std::ilogb(most) + step - kSteps);
}

bool draw_standard(Case& c) {
  return c.large_bytes() >= 2 * kStandardKeyBytes && c.boolean("80-bit set", 0.75);
}

/// Gives 1/16 of the torus to the rounding of the mask, and 1/128 to each of a wire's four errors.
Parameters draw_precise(Case& c) {
  Parameters drawn = draw_ring(c);
  const size_t degree = drawn.ring_degree;
  drawn.lwe_dimension = draw_lwe_dimension(c, degree, degree / 4 - 1);
  const size_t rounds = 2 * drawn.lwe_dimension;
  drawn.gadget = draw_digits(c, "gadget", tfhe::kMaxGadgetBits, ceil_log2(rounds * (degree + 1)) + 7);
  drawn.key_switch = draw_digits(c, "key switch", kMaxKeySwitchBits, ceil_log2(degree) + 6);
  const size_t ring_gain = rounds * degree * drawn.gadget.count << drawn.gadget.bits;
  drawn.ring_noise = draw_noise(c, "ring noise", 0x1p-9 / static_cast<double>(ring_gain));
  drawn.lwe_noise = draw_noise(c, "LWE noise", 0x1p-9 / static_cast<double>(degree * drawn.key_switch.count));
  return drawn;
}

Parameters draw_lossy(Case& c) {
  Parameters drawn = draw_ring(c);
  drawn.lwe_dimension = draw_lwe_dimension(c, drawn.ring_degree, SIZE_MAX);
  drawn.gadget = draw_digits(c, "gadget", tfhe::kMaxGadgetBits, 1);
  drawn.key_switch = draw_digits(c, "key switch", kMaxKeySwitchBits, 1);
  return drawn;
}

tfhe::Parameters for_kernels(const Parameters& parameters) {
  return {static_cast<int>(parameters.lwe_dimension),
          static_cast<int>(parameters.ring_degree),
          {parameters.gadget.count, parameters.gadget.bits},
          {parameters.key_switch.count, parameters.key_switch.bits}};
}

}  // namespace

Parameters draw_ring(Case& c) {
  const double ratio = c.large_bytes() == 0 ? 0.55 : 0.95;
  const int log =
      draw_low(c, "log2 N", ceil_log2(tfhe::kMinRingDegree), ceil_log2(tfhe::kMaxRingDegree), ratio);
  return {.ring_degree = size_t{1} << log};
}

Parameters draw_parameters(Case& c) { return draw_standard(c) ? Parameters{} : draw_lossy(c); }

Scheme draw_scheme(Case& c) {
  if (draw_standard(c)) return {Parameters{}, true};
  const Parameters drawn = c.boolean("lossy", 0.25) ? draw_lossy(c) : draw_precise(c);
  return {drawn, oracle::always_decrypts(drawn)};
}

size_t most_items(Case& c, size_t ordinary, size_t large) {
  return std::max<size_t>(ordinary, std::min<uint64_t>(large, c.large_bytes() / 2 / kMostBytesPerItem));
}

Words draw_words(Case& c, std::string_view label, size_t count) {
  Words words = warpfuzz::draw_integers<Torus>(c, label, count);
  const Span span(c, "boundaries");
  const int64_t cleared = c.integer("low bits made equal", 0, 31,
                                    [](Rng& rng) { return rng.chance(0.7) ? 0 : rng.between(1, 31); });
  const Torus low = (Torus{1} << cleared) - 1;
  for (Torus& word : words) word = word % 2 == 0 ? word & ~low : word | low;
  return words;
}

DeviceKeys::DeviceKeys(Case& c, const oracle::CloudKey& key)
    : twiddles_(c, "twiddles", 2 * key.parameters.ring_degree),
      bootstrapping_(c, "transformed bootstrapping key", key.bootstrapping.size()),
      key_switching_(c, "key-switching key", key.key_switching),
      context_{for_kernels(key.parameters), twiddles_.data(), bootstrapping_.data(), key_switching_.data()} {
  const warpfuzz::DeviceBuffer<Torus> words(c, "bootstrapping key", key.bootstrapping);
  const tfhe::Batch polynomials = {words.size() / key.parameters.ring_degree};
  require_cuda(c, tfhe::make_twiddles(context_.parameters, nullptr, twiddles_.data()), "make_twiddles");
  require_cuda(c, tfhe::transform_key(context_, polynomials, words.data(), bootstrapping_.data()),
               "transform_key");
  require_cuda(c, cudaDeviceSynchronize(), "preparing the keys");
}

}  // namespace properties::fhe
