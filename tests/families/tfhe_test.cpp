#include <gmock/gmock.h>

#include <random>

#include "device/control.hpp"
#include "families/on_device.hpp"
#include "oracles/tfhe/spectrum.hpp"
#include "tfhe/schedule.hpp"
#include "warpfuzz/oracles/tfhe.hpp"

namespace families {
namespace {

namespace oracle = warpfuzz::oracles::tfhe;
using oracle::Words;
using testing::ElementsAre;
using testing::IsEmpty;
using tfhe::Field;
using tfhe::GateKind;
using tfhe::kPrime;
using tfhe::Torus;

constexpr oracle::Parameters kTiny = {3, 32, {3, 8}, {4, 4}, 0x1p-18, 0x1p-28};

class Tables {
 public:
  explicit Tables(const oracle::CloudKey& key)
      : twiddles_(2 * key.parameters.ring_degree),
        bootstrapping_(key.bootstrapping.size()),
        key_switching_(key.key_switching) {
    const oracle::Parameters& p = key.parameters;
    context = {{static_cast<int>(p.lwe_dimension),
                static_cast<int>(p.ring_degree),
                {p.gadget.count, p.gadget.bits},
                {p.key_switch.count, p.key_switch.bits}},
               twiddles_.data(),
               bootstrapping_.data(),
               key_switching_.data()};
    const DeviceArray<Torus> words(key.bootstrapping);
    const tfhe::Batch batch = {key.bootstrapping.size() / p.ring_degree};
    EXPECT_EQ(tfhe::make_twiddles(context.parameters, nullptr, twiddles_.data()), cudaSuccess);
    EXPECT_EQ(tfhe::transform_key(context, batch, words.data(), bootstrapping_.data()), cudaSuccess);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }

  tfhe::Context context;

 private:
  DeviceArray<Field> twiddles_;
  DeviceArray<Field> bootstrapping_;
  DeviceArray<Torus> key_switching_;
};

/// Keys, and wires that hold `bits`.
struct Encrypted {
  Encrypted(const oracle::Parameters& parameters, const std::vector<bool>& bits)
      : secret(oracle::make_secret_key(parameters, 1)),
        key(oracle::make_cloud_key(parameters, secret, 1)),
        tables(key) {
    for (const bool bit : bits) wires.push_back(oracle::encrypt(parameters, secret, bit, wires.size()));
  }

  /// Runs a circuit, holds its words to the oracle's, and decrypts them.
  std::vector<bool> run(const tfhe::Circuit& circuit) const {
    Words words;
    for (const Words& wire : wires) words.insert(words.end(), wire.begin(), wire.end());
    EXPECT_EQ(tfhe::evaluate(tables.context, circuit, words), cudaSuccess);

    std::vector<oracle::Step> steps;
    for (const auto& [gate, stream] : circuit.steps) {
      const auto [a, b, c] = gate.inputs;
      steps.push_back({static_cast<oracle::Gate>(gate.kind), gate.output, {a, b, c}});
    }
    std::vector<bool> bits;
    for (const Words& expected : oracle::evaluate(key, steps, wires)) {
      const Torus* first = &words[bits.size() * expected.size()];
      const Words wire(first, first + expected.size());
      EXPECT_EQ(wire, expected) << "wire " << bits.size();
      bits.push_back(oracle::decrypt(secret, wire));
    }
    return bits;
  }

  oracle::SecretKey secret;
  oracle::CloudKey key;
  Tables tables;
  std::vector<Words> wires;
};

using Tfhe = OnDevice;

TEST_F(Tfhe, TransformsOfEveryDegreeTakeTheEdgesOfTheField) {
  const std::vector<Field> edges = {0, 1, UINT32_MAX, Field{1} << 32, Field{1} << 63, kPrime / 2, kPrime - 1};
  std::mt19937 random(1);
  for (size_t degree = tfhe::kMinRingDegree; degree <= tfhe::kMaxRingDegree; degree *= 2) {
    std::vector<Field> coefficients(degree);
    for (Field& value : coefficients) value = edges[random() % edges.size()];
    const Tables tables({{.ring_degree = degree}});
    const DeviceArray<Field> data(coefficients);
    EXPECT_EQ(tfhe::forward_ntt(tables.context, {1}, data.data(), data.data()), cudaSuccess);
    EXPECT_EQ(data.values(), oracles::tfhe::spectrum(coefficients, kPrime, tfhe::kRoot)) << degree;
    EXPECT_EQ(tfhe::inverse_ntt(tables.context, {1}, data.data(), data.data()), cudaSuccess);
    EXPECT_EQ(data.values(), coefficients) << degree;
  }
}

TEST_F(Tfhe, TheLargestProductsAreExact) {
  constexpr size_t kDegree = tfhe::kMaxRingDegree;
  const Words b(kDegree, 0x80000001);
  const Tables tables({{.ring_degree = kDegree}});
  for (const int32_t factor : {tfhe::kMaxFactor, 1 - tfhe::kMaxFactor}) {
    const DeviceArray<int32_t> a(std::vector<int32_t>(kDegree, factor));
    const DeviceArray<Torus> data(b);
    EXPECT_EQ(tfhe::negacyclic_product(tables.context, {1}, a.data(), data.data(), data.data()), cudaSuccess);
    EXPECT_EQ(data.values(), oracle::negacyclic_product(Words(kDegree, factor), b));
  }
}

TEST_F(Tfhe, TheLargestExternalProductIsExact) {
  constexpr size_t kDegree = tfhe::kMaxRingDegree;
  const oracle::Parameters widest = {.ring_degree = kDegree, .gadget = {2, tfhe::kMaxGadgetBits}};
  const Words tgsw(8 * kDegree, 0x80000001), all_digits_least(2 * kDegree, 0x7fff8000);
  const Tables tables({widest, tgsw});
  const DeviceArray<Torus> data(all_digits_least);
  EXPECT_EQ(tfhe::external_product(tables.context, {1}, data.data(), data.data()), cudaSuccess);
  EXPECT_EQ(data.values(), oracle::external_product(widest, tgsw, all_digits_least));
}

TEST_F(Tfhe, EveryGateFollowsItsTruthTable) {
  constexpr uint32_t kRows = 8, kGates = 13 * kRows;
  std::vector<bool> bits(2 + kGates);
  bits[1] = true;
  std::vector<bool> expected = bits;
  tfhe::Circuit circuit = {.streams = {nullptr}, .batch_limit = kGates};
  for (uint32_t i = 0; i < kGates; ++i) {
    circuit.steps.push_back({{static_cast<GateKind>(i / kRows), 2 + i, {i & 1, i >> 1 & 1, i >> 2 & 1}}, 0});
    expected[2 + i] = oracle::truth(static_cast<oracle::Gate>(i / kRows), i & 1, i & 2, i & 4);
  }
  EXPECT_EQ(Encrypted(kTiny, bits).run(circuit), expected);
}

TEST_F(Tfhe, AGateOfTheStandardSizeOverwritesItsInput) {
  const Encrypted encrypted({.lwe_dimension = 500, .ring_degree = 1024}, {true, true});
  EXPECT_THAT(encrypted.run({{{{GateKind::Nand, 0, {0, 1}}, 0}}, {nullptr}}), ElementsAre(false, true));
}

TEST_F(Tfhe, AFullAdderOnTwoStreamsIsTheSameOnEverySchedule) {
  std::vector<cudaStream_t> streams(2);
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  // At this degree a transform spans two warps. The sum ends in wire 0 and the carry in wire 1.
  const Encrypted encrypted({2, 512, {2, 16}, {4, 4}, 0x1p-24, 0}, {true, false, true});
  const tfhe::Circuit adder = {
      {{{GateKind::Xor, 0, {0, 1}}, 0}, {{GateKind::Mux, 1, {0, 2, 1}}, 1}, {{GateKind::Xor, 0, {0, 2}}, 0}},
      streams};
  for (uint64_t seed = 0; seed < 6; ++seed) {
    warpfuzz::device::end_case();
    warpfuzz::device::begin_case({.schedule_seed = seed});
    EXPECT_THAT(encrypted.run(adder), ElementsAre(false, true, true)) << seed;
  }
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

TEST_F(Tfhe, ParametersOutOfRangeAreRefused) {
  for (const tfhe::Parameters& parameters : std::vector<tfhe::Parameters>{{.lwe_dimension = 0},
                                                                          {.ring_degree = 4},
                                                                          {.ring_degree = 24},
                                                                          {.ring_degree = 2048},
                                                                          {.gadget = {1, 17}},
                                                                          {.gadget = {3, 11}},
                                                                          {.key_switch = {0, 2}},
                                                                          {.key_switch = {8, 0}}}) {
    EXPECT_EQ(tfhe::apply_gates({parameters}, {1}, nullptr, nullptr), cudaErrorInvalidValue);
  }
}

TEST_F(Tfhe, ACircuitThatNamesWhatDoesNotExistIsRefused) {
  Words two_wires(size_t{2} * 501);
  for (const tfhe::Step& step : std::vector<tfhe::Step>{{{GateKind::And, 2, {0, 1}}, 0},
                                                        {{GateKind::Mux, 0, {0, 1, 2}}, 0},
                                                        {{GateKind::And, 0, {0, 1}}, 1},
                                                        {{static_cast<GateKind>(13), 0, {0, 1}}, 0}}) {
    EXPECT_EQ(tfhe::evaluate({}, {{step}, {nullptr}}, two_wires), cudaErrorInvalidValue);
  }
  EXPECT_EQ(tfhe::evaluate({}, {}, two_wires), cudaSuccess);
}

TEST(TfheSchedule, BatchesIndependentGatesAndWaitsOnlyAcrossStreams) {
  const tfhe::Circuit circuit = {{{{GateKind::And, 0, {0, 1}}, 0},
                                  {{GateKind::Not, 1, {0}}, 1},
                                  {{GateKind::Or, 2, {3, 3}}, 0},
                                  {{GateKind::Copy, 2, {2}}, 0}},
                                 {nullptr, nullptr},
                                 8};
  const std::vector<tfhe::Launch> launches = tfhe::schedule(circuit, 4);
  ASSERT_EQ(launches.size(), 3U);
  EXPECT_EQ(launches[0].gates.size(), 2U);
  EXPECT_THAT(launches[0].uploads, ElementsAre(0, 1, 3));
  EXPECT_THAT(launches[0].downloads, ElementsAre(0));
  EXPECT_THAT(launches[1].after, IsEmpty());
  EXPECT_THAT(launches[1].downloads, ElementsAre(2));
  EXPECT_THAT(launches[2].after, ElementsAre(0));
  EXPECT_THAT(launches[2].uploads, IsEmpty());
}

}  // namespace
}  // namespace families
