#include "oracles/tfhe/spectrum.hpp"
#include "properties/tfhe/generators.hpp"

// The transforms and the stages of a bootstrap, each alone. They are exact for any words, so keys and samples
// are drawn as bulk data, whose extremes real keys would never reach.
namespace properties::fhe {
namespace {

using warpfuzz::Case;
using warpfuzz::DeviceBuffer;
using warpfuzz::expect_equal;
using warpfuzz::require_cuda;
using Fields = std::vector<Field>;

tfhe::Batch draw_batch(Case& c, size_t ordinary, size_t large) {
  return {warpfuzz::draw_dimension(c, "count", size_t{0}, most_items(c, ordinary, large))};
}

/// Up to three blocks of transforms in an ordinary case.
tfhe::Batch draw_transforms(Case& c, const Parameters& ring, size_t large) {
  return draw_batch(c, 2 * (tfhe::kMaxRingDegree / ring.ring_degree) + 1, large);
}

Fields draw_fields(Case& c, std::string_view label, size_t count) {
  return warpfuzz::draw_integers<Field>(c, label, count, 0, tfhe::kPrime - 1);
}

/// Joins what `stage` makes of each `size` elements.
template <class T, class Stage>
auto map_items(const std::vector<T>& items, size_t size, const Stage& stage) {
  decltype(stage(items)) results;
  for (const T* item = items.data(); item != items.data() + items.size(); item += size) {
    const auto result = stage(std::vector<T>(item, item + size));
    results.insert(results.end(), result.begin(), result.end());
  }
  return results;
}

/// An input, and an output of its size that may be the same array.
template <class T>
class InOut {
 public:
  InOut(Case& c, const std::vector<T>& values)
      : in_place_(c.boolean("in place")),
        in_(c, "in", values),
        out_(c, "out", in_place_ ? 0 : values.size()) {}

  T* in() const { return in_.data(); }
  const DeviceBuffer<T>& out() const { return in_place_ ? in_ : out_; }

 private:
  bool in_place_;
  DeviceBuffer<T> in_;
  DeviceBuffer<T> out_;
};

/// Launches a stage from one array into another, and compares the result.
template <class T>
void expect_stage(Case& c, std::string_view label, const oracle::CloudKey& key, tfhe::Batch batch,
                  cudaError_t (*launch)(const tfhe::Context&, tfhe::Batch, const Torus*, T*),
                  const Words& words, const std::vector<T>& expected) {
  const DeviceKeys keys(c, key);
  const DeviceBuffer<Torus> in(c, "in", words);
  const DeviceBuffer<T> out(c, "out", expected.size());
  require_cuda(c, launch(keys.context(), batch, in.data(), out.data()), "the launch");
  expect_equal(c, label, expected, out.download());
}

size_t tgsw_size(const Parameters& parameters) {
  return 4 * parameters.ring_degree * parameters.gadget.count;
}

WARPFUZZ_PROPERTY("tfhe.ntt", c) {
  const Parameters ring = draw_ring(c);
  const tfhe::Batch batch = draw_transforms(c, ring, 256);
  const Fields coefficients = draw_fields(c, "coefficients", batch.count * ring.ring_degree);
  const InOut<Field> data(c, coefficients);
  const DeviceKeys keys(c, {ring});
  require_cuda(c, tfhe::forward_ntt(keys.context(), batch, data.in(), data.out().data()), "forward_ntt");
  const auto spectrum = [](const Fields& item) {
    return oracles::tfhe::spectrum(item, tfhe::kPrime, tfhe::kRoot);
  };
  expect_equal(c, "spectrum", map_items(coefficients, ring.ring_degree, spectrum), data.out().download());
}

WARPFUZZ_PROPERTY("tfhe.ntt_round_trip", c) {
  const Parameters ring = draw_ring(c);
  const tfhe::Batch batch = draw_transforms(c, ring, 8192);
  const Fields values = draw_fields(c, "values", batch.count * ring.ring_degree);
  auto there = tfhe::forward_ntt, back = tfhe::inverse_ntt;
  if (c.boolean("inverse first")) std::swap(there, back);
  const InOut<Field> data(c, values);
  const DeviceKeys keys(c, {ring});
  require_cuda(c, there(keys.context(), batch, data.in(), data.out().data()), "the first transform");
  require_cuda(c, back(keys.context(), batch, data.out().data(), data.out().data()), "the second transform");
  expect_equal(c, "round trip", values, data.out().download());
}

WARPFUZZ_PROPERTY("tfhe.negacyclic_product", c) {
  const Parameters ring = draw_ring(c);
  const tfhe::Batch batch = draw_transforms(c, ring, 8192);
  const size_t degree = ring.ring_degree, size = batch.count * degree;
  const auto a = warpfuzz::draw_integers<int32_t>(c, "a", size, -tfhe::kMaxFactor, tfhe::kMaxFactor);
  const Words b = draw_words(c, "b", size);
  const DeviceBuffer<int32_t> factors(c, "a", a);
  const InOut<Torus> data(c, b);
  const DeviceKeys keys(c, {ring});
  require_cuda(c,
               tfhe::negacyclic_product(keys.context(), batch, factors.data(), data.in(), data.out().data()),
               "negacyclic_product");
  const int32_t* next = a.data();
  const Words expected = map_items(b, degree, [&](const Words& item) {
    next += degree;
    return oracle::negacyclic_product(Words(next - degree, next), item);
  });
  expect_equal(c, "product", expected, data.out().download());
}

WARPFUZZ_PROPERTY("tfhe.decompose", c) {
  const Parameters parameters = draw_parameters(c);
  const tfhe::Batch batch = draw_batch(c, 5, 2048);
  const Words words = draw_words(c, "polynomials", batch.count * parameters.ring_degree);
  const auto digits = [&](const Words& item) { return oracle::decompose(item, parameters.gadget); };
  expect_stage(c, "digits", {parameters}, batch, tfhe::decompose, words,
               map_items(words, parameters.ring_degree, digits));
}

WARPFUZZ_PROPERTY("tfhe.external_product", c) {
  const Parameters parameters = draw_parameters(c);
  const tfhe::Batch batch = draw_batch(c, 5, 4096);
  const Words tgsw = draw_words(c, "TGSW sample", tgsw_size(parameters));
  const Words samples = draw_words(c, "ring samples", batch.count * 2 * parameters.ring_degree);
  const InOut<Torus> data(c, samples);
  const DeviceKeys keys(c, {parameters, tgsw});
  require_cuda(c, tfhe::external_product(keys.context(), batch, data.in(), data.out().data()),
               "external_product");
  const auto product = [&](const Words& item) { return oracle::external_product(parameters, tgsw, item); };
  expect_equal(c, "external product", map_items(samples, 2 * parameters.ring_degree, product),
               data.out().download());
}

WARPFUZZ_PROPERTY("tfhe.blind_rotate", c) {
  const Parameters parameters = draw_parameters(c);
  const tfhe::Batch batch = draw_batch(c, 3, 64);
  const size_t dimension = parameters.lwe_dimension;
  const oracle::CloudKey key = {parameters, draw_words(c, "key", dimension * tgsw_size(parameters))};
  const Words samples = draw_words(c, "samples", batch.count * (dimension + 1));
  const auto rotate = [&](const Words& item) { return oracle::blind_rotate(key, item); };
  expect_stage(c, "accumulator", key, batch, tfhe::blind_rotate, samples,
               map_items(samples, dimension + 1, rotate));
}

WARPFUZZ_PROPERTY("tfhe.extract", c) {
  const Parameters ring = draw_ring(c);
  const tfhe::Batch batch = draw_batch(c, 5, 4096);
  const Words samples = draw_words(c, "ring samples", batch.count * 2 * ring.ring_degree);
  expect_stage(c, "extracted sample", {ring}, batch, tfhe::extract, samples,
               map_items(samples, 2 * ring.ring_degree, oracle::extract));
}

WARPFUZZ_PROPERTY("tfhe.key_switch", c) {
  const Parameters parameters = draw_parameters(c);
  const tfhe::Batch batch = draw_batch(c, 5, 1024);
  const size_t degree = parameters.ring_degree;
  const size_t rows = degree * parameters.key_switch.count * ((size_t{1} << parameters.key_switch.bits) - 1);
  const oracle::CloudKey key = {parameters, {}, draw_words(c, "key", rows * (parameters.lwe_dimension + 1))};
  const Words samples = draw_words(c, "extracted samples", batch.count * (degree + 1));
  const auto switched = [&](const Words& item) { return oracle::key_switch(key, item); };
  expect_stage(c, "switched sample", key, batch, tfhe::key_switch, samples,
               map_items(samples, degree + 1, switched));
}

}  // namespace
}  // namespace properties::fhe
