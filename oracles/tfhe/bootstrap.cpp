#include "oracles/tfhe/detail.hpp"

namespace warpfuzz::oracles::tfhe {
namespace {

using View = std::span<const Torus>;

size_t tgsw_size(const Parameters& parameters) {
  return 4 * parameters.ring_degree * parameters.gadget.count;
}

/// One polynomial of signed digits, wrapped to words.
Words digits_at(View polynomial, Digits gadget, int level) {
  const Torus half_base = Torus{1} << (gadget.bits - 1);
  Torus offset = 0;
  for (int j = 0; j < gadget.count; ++j) offset += half_base * digit_weight(gadget, j);
  const int shift = 32 - (level + 1) * gadget.bits;
  Words digits(polynomial.begin(), polynomial.end());
  for (Torus& word : digits) word = ((word + offset) >> shift & (2 * half_base - 1)) - half_base;
  return digits;
}

void add_external_product(Digits gadget, View tgsw, View ring_sample, std::span<Torus> sum) {
  const size_t degree = ring_sample.size() / 2;
  for (const View polynomial : {ring_sample.first(degree), ring_sample.last(degree)}) {
    for (int level = 0; level < gadget.count; ++level) {
      const Words digits = digits_at(polynomial, gadget, level);
      add_product(tgsw.first(degree), digits, sum.first(degree));
      add_product(tgsw.subspan(degree, degree), digits, sum.last(degree));
      tgsw = tgsw.subspan(2 * degree);
    }
  }
}

/// Both polynomials times X^exponent.
Words rotated(const Words& ring_sample, size_t exponent) {
  const size_t degree = ring_sample.size() / 2, shift = exponent % degree;
  const Torus sign = exponent / degree % 2 == 0 ? 1 : -Torus{1};
  Words result(ring_sample.size());
  for (const size_t first : {size_t{0}, degree}) {
    for (size_t i = 0; i < shift; ++i) result[first + i] = -sign * ring_sample[first + degree - shift + i];
    for (size_t i = shift; i < degree; ++i) result[first + i] = sign * ring_sample[first + i - shift];
  }
  return result;
}

}  // namespace

std::vector<int32_t> decompose(const Words& polynomial, Digits gadget) {
  require_valid("the gadget", gadget);
  std::vector<int32_t> all;
  for (int level = 0; level < gadget.count; ++level) {
    for (const Torus digit : digits_at(polynomial, gadget, level)) all.push_back(static_cast<int32_t>(digit));
  }
  return all;
}

size_t mod_switch(Torus word, size_t ring_degree) {
  require_degree(ring_degree);
  return ((uint64_t{word} * 2 * ring_degree + (uint64_t{1} << 31)) >> 32) % (2 * ring_degree);
}

Words external_product(const Parameters& parameters, const Words& tgsw, const Words& ring_sample) {
  require_valid(parameters);
  require_size("the TGSW sample", tgsw.size(), tgsw_size(parameters));
  require_size("the ring sample", ring_sample.size(), 2 * parameters.ring_degree);
  Words product(ring_sample.size());
  add_external_product(parameters.gadget, tgsw, ring_sample, product);
  return product;
}

Words blind_rotate(const CloudKey& key, const Words& sample) {
  const Parameters& parameters = key.parameters;
  const size_t degree = parameters.ring_degree, size = tgsw_size(parameters);
  require_valid(parameters);
  require_size("the bootstrapping key", key.bootstrapping.size(), parameters.lwe_dimension * size);
  require_size("the sample", sample.size(), parameters.lwe_dimension + 1);

  Words accumulator(degree, 0);
  accumulator.resize(2 * degree, kEighth);
  accumulator = rotated(accumulator, 2 * degree - mod_switch(sample.back(), degree));
  for (size_t i = 0; i < parameters.lwe_dimension; ++i) {
    Words change = rotated(accumulator, mod_switch(sample[i], degree));
    for (size_t j = 0; j < change.size(); ++j) change[j] -= accumulator[j];
    add_external_product(parameters.gadget, View(key.bootstrapping).subspan(i * size, size), change,
                         accumulator);
  }
  return accumulator;
}

Words extract(const Words& ring_sample) {
  const size_t degree = ring_sample.size() / 2;
  require_degree(degree);
  require_size("the ring sample", ring_sample.size(), 2 * degree);
  Words sample = {ring_sample[0]};
  for (size_t j = 1; j < degree; ++j) sample.push_back(-ring_sample[degree - j]);
  sample.push_back(ring_sample[degree]);
  return sample;
}

Words key_switch(const CloudKey& key, const Words& extracted) {
  require_valid(key.parameters);
  const Digits digits = key.parameters.key_switch;
  const size_t degree = key.parameters.ring_degree, width = key.parameters.lwe_dimension + 1;
  const size_t base = size_t{1} << digits.bits;
  require_size("the key-switching key", key.key_switching.size(), degree * digits.count * (base - 1) * width);
  require_size("the extracted sample", extracted.size(), degree + 1);

  Words sample(width);
  sample.back() = extracted.back();
  for (size_t i = 0; i < degree; ++i) {
    const Torus rounded = extracted[i] + digit_weight(digits, digits.count - 1) / 2;
    for (int level = 0; level < digits.count; ++level) {
      const size_t value = rounded / digit_weight(digits, level) % base;
      if (value == 0) continue;
      const size_t row = (i * digits.count + level) * (base - 1) + value - 1;
      for (size_t j = 0; j < width; ++j) sample[j] -= key.key_switching[row * width + j];
    }
  }
  return sample;
}

}  // namespace warpfuzz::oracles::tfhe
