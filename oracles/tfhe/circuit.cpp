#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <numeric>
#include <stdexcept>

#include "warpfuzz/oracles/tfhe.hpp"

namespace warpfuzz::oracles::tfhe {
namespace {

using Sources = std::array<size_t, 3>;

/// The step's inputs, with the first in the place of those that its gate does not take.
Sources inputs_of(const Step& step, size_t wire_count) {
  Sources inputs = step.inputs;
  for (size_t i = input_count(step.gate); i < inputs.size(); ++i) inputs[i] = inputs[0];
  const size_t highest = std::max({step.output, inputs[0], inputs[1], inputs[2]});
  if (highest >= wire_count) {
    throw std::invalid_argument(fmt::format("a step names wire {}, but there are {}", highest, wire_count));
  }
  return inputs;
}

/// Numbers the circuit's values, the wires' first ones and then each step's, so that none is overwritten.
struct Dataflow {
  std::vector<Sources> operands;  ///< Of each step.
  std::vector<size_t> results;    ///< Of each wire.
  std::vector<std::vector<size_t>> steps_by_depth;

  Dataflow(const std::vector<Step>& steps, size_t wire_count) : results(wire_count) {
    std::iota(results.begin(), results.end(), 0);
    std::vector<size_t> depths(wire_count);
    for (const Step& step : steps) {
      const auto [a, b, c] = inputs_of(step, wire_count);
      const size_t depth = std::max({depths[a], depths[b], depths[c]});
      steps_by_depth.resize(std::max(steps_by_depth.size(), depth + 1));
      steps_by_depth[depth].push_back(operands.size());
      operands.push_back({results[a], results[b], results[c]});
      results[step.output] = wire_count + operands.size() - 1;
      depths[step.output] = depth + 1;
    }
  }
};

/// The calling thread is one of `threads`.
template <class Work>
void share_out(const std::vector<size_t>& items, size_t threads, const Work& work) {
  std::atomic<size_t> next = 0;
  const auto take_items = [&] {
    for (size_t i = next++; i < items.size(); i = next++) work(items[i]);
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(threads, items.size())) {
    others.push_back(std::async(std::launch::async, take_items));
  }
  take_items();
  for (std::future<void>& other : others) other.get();
}

}  // namespace

std::vector<Words> evaluate(const CloudKey& key, const std::vector<Step>& steps, std::vector<Words> wires,
                            unsigned threads) {
  const Dataflow flow(steps, wires.size());
  std::vector<Words> values = wires;
  values.resize(wires.size() + steps.size());
  for (const std::vector<size_t>& independent : flow.steps_by_depth) {
    share_out(independent, threads, [&](size_t step) {
      const Sources& in = flow.operands[step];
      values[wires.size() + step] =
          apply_gate(key, steps[step].gate, values[in[0]], values[in[1]], values[in[2]]);
    });
  }
  for (size_t wire = 0; wire < wires.size(); ++wire) wires[wire] = std::move(values[flow.results[wire]]);
  return wires;
}

std::vector<bool> evaluate(const std::vector<Step>& steps, std::vector<bool> wires) {
  for (const Step& step : steps) {
    const auto [a, b, c] = inputs_of(step, wires.size());
    wires[step.output] = truth(step.gate, wires[a], wires[b], wires[c]);
  }
  return wires;
}

}  // namespace warpfuzz::oracles::tfhe
