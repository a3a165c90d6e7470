#include "properties/tfhe/circuits.hpp"

#include <algorithm>
#include <thread>

namespace properties::fhe {
namespace {

using tfhe::GateKind;
using warpfuzz::Case;
using warpfuzz::Collection;
using warpfuzz::Rng;
using warpfuzz::Span;

/// The kernels and the oracle list their gates in this order.
const std::initializer_list<std::string_view> kGateNames = {
    "NAND", "AND", "OR", "NOR", "XOR", "XNOR", "ANDNY", "ANDYN", "ORNY", "ORYN", "MUX", "NOT", "COPY"};

constexpr size_t kMostDrawnGates = 12;
constexpr size_t kMostLargeGates = 2560;
constexpr uint32_t kWiresPerLane = 3;
constexpr uint32_t kWiresPerGate = 4;

/// Its wires are among `count` from `first` on.
tfhe::Step draw_step(Case& c, uint32_t first, uint32_t count, size_t streams) {
  tfhe::Step step = {};
  tfhe::Gate& gate = step.gate;
  std::string inputs;
  {
    const Span span(c, "step", Span::Voice::Quiet);
    gate.kind = static_cast<GateKind>(c.alternative("kind", kGateNames));
    for (int i = 0; i < tfhe::input_count(gate.kind); ++i) {
      gate.inputs[i] = first + c.index("input", count);
      inputs += (i == 0 ? "w" : ", w") + std::to_string(gate.inputs[i]);
    }
    gate.output = first + c.index("output", count);
    step.stream = c.index("stream", streams);
  }
  c.note("w", gate.output, " = ", kGateNames.begin()[static_cast<size_t>(gate.kind)], "(", inputs,
         ") on stream ", step.stream);
  return step;
}

/// Fresh counts stay in the lower part of the range, where the oracle is quick.
size_t draw_bulk_count(Case& c) {
  const auto most = static_cast<int64_t>(most_items(c, 32, kMostLargeGates));
  const double chance = c.large_bytes() == 0 ? 0.05 : 0.9;
  const auto sample = [=](Rng& rng) { return rng.chance(chance) ? rng.between(1, most / 4) : 0; };
  return c.integer("bulk gates", 0, most, sample);
}

/// Bootstrapped gates in `lanes` chains, each of which keeps overwriting its first wire. A chain moves to the
/// next stream at each layer.
void add_bulk(Case& c, size_t count, size_t lanes, uint32_t first_wire, size_t streams, Steps& steps) {
  Rng rng(c.seed("bulk seed"));
  for (size_t i = 0; i < count; ++i) {
    const auto kind = static_cast<GateKind>(rng.below(static_cast<size_t>(GateKind::Mux) + 1));
    const auto wire = static_cast<uint32_t>(first_wire + i % lanes * kWiresPerLane);
    steps.push_back({{kind, wire, {wire, wire + 1, wire + 2}}, (i % lanes + i / lanes) % streams});
  }
}

Words joined(const std::vector<Words>& samples) {
  Words words;
  for (const Words& sample : samples) words.insert(words.end(), sample.begin(), sample.end());
  return words;
}

}  // namespace

Steps draw_independent_gates(Case& c) {
  Steps steps;
  const size_t bulk = draw_bulk_count(c);
  for (Collection gates(c, "gate", bulk == 0 ? 1 : 0, kMostDrawnGates, 1.5); gates.more();) {
    steps.push_back(draw_step(c, steps.size() * kWiresPerGate, kWiresPerGate, 1));
  }
  if (bulk != 0) add_bulk(c, bulk, bulk, steps.size() * kWiresPerGate, 1, steps);
  return steps;
}

DrawnCircuit::DrawnCircuit(Case& c) {
  const size_t streams = c.integer("streams", size_t{1}, most_items(c, 4, 256));
  const size_t kinds =
      c.alternative("stream kinds", {"non-blocking", "blocking", "legacy and both by turns"});
  while (circuit_.streams.size() < streams) circuit_.streams.push_back(make_stream(c, kinds));
  circuit_.batch_limit = c.integer("batch limit", size_t{1}, most_items(c, 8, kMostLargeGates));

  const uint32_t wires = c.integer("wires", 2U, 12U);
  const size_t bulk = draw_bulk_count(c);
  for (Collection gates(c, "gate", bulk == 0 ? 1 : 0, kMostDrawnGates, 3); gates.more();) {
    circuit_.steps.push_back(draw_step(c, 0, wires, streams));
  }
  if (bulk == 0) return;
  const size_t layers = c.integer("bulk layers", 1, 8);
  add_bulk(c, bulk, (bulk - 1) / layers + 1, 0, streams, circuit_.steps);
}

cudaStream_t DrawnCircuit::make_stream(Case& c, size_t kind) {
  const size_t index = circuit_.streams.size();
  if (kind == 2 && index == 0) return nullptr;
  const bool blocking = (kind == 2 ? index % 2 : kind) == 1;
  cudaStream_t stream = nullptr;
  require_cuda(c, cudaStreamCreateWithFlags(&stream, blocking ? cudaStreamDefault : cudaStreamNonBlocking),
               "cudaStreamCreate");
  return created_.emplace_back(stream, cudaStreamDestroy).get();
}

Ciphertexts::Ciphertexts(Case& c, const Scheme& scheme, const Steps& steps)
    : case_(c), decrypts_(scheme.decrypts) {
  size_t wire_count = 0;
  for (const auto& [gate, stream] : steps) {
    const auto [first, second, third] = gate.inputs;
    steps_.push_back({static_cast<oracle::Gate>(gate.kind), gate.output, {first, second, third}});
    wire_count = std::max(wire_count, size_t{1} + std::max({gate.output, first, second, third}));
  }
  c.classify("gates", steps.size());
  c.classify("held to truth tables", decrypts_);
  const uint64_t key_seed = c.seed("key seed");
  secret_ = oracle::make_secret_key(scheme.parameters, key_seed);
  key_ = oracle::make_cloud_key(scheme.parameters, secret_, key_seed);
  Rng rng(c.seed("encryption seed"));
  for (const uint8_t bit : warpfuzz::draw_integers<uint8_t>(c, "bits", wire_count, 0, 1)) {
    bits_.push_back(bit != 0);
    wires_.push_back(oracle::encrypt(scheme.parameters, secret_, bit != 0, rng.next()));
    c.digest(wires_.back().data(), wires_.back().size() * sizeof(Torus));
  }
}

Words Ciphertexts::words() const { return joined(wires_); }

std::vector<bool> Ciphertexts::decrypted(const Words& words) const {
  const size_t width = key_.parameters.lwe_dimension + 1;
  std::vector<bool> bits;
  for (size_t first = 0; first < words.size(); first += width) {
    bits.push_back(oracle::decrypt(secret_, Words(&words[first], &words[first] + width)));
  }
  return bits;
}

void Ciphertexts::expect_results(const Words& results, warpfuzz::Place place) const {
  const unsigned threads = case_.large_bytes() == 0 ? 1 : std::thread::hardware_concurrency();
  const Words expected = joined(oracle::evaluate(key_, steps_, wires_, threads));
  expect_equal(case_, "ciphertext words", expected, results, place);
  const std::vector<bool> bits = decrypts_ ? oracle::evaluate(steps_, bits_) : decrypted(expected);
  expect_equal(case_, "decrypted bits", bits, decrypted(results), place);
}

}  // namespace properties::fhe
