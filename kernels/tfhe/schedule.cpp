#include "tfhe/schedule.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

namespace tfhe {
namespace {

std::span<const uint32_t> inputs_of(const Gate& gate) {
  return {gate.inputs, static_cast<size_t>(input_count(gate.kind))};
}

/// Keyed by level and then stream. A gate's level is above that of every earlier gate that conflicts with it.
using Groups = std::map<std::pair<size_t, size_t>, std::vector<Gate>>;

Groups group_by_level(const Circuit& circuit, size_t wire_count) {
  std::vector<size_t> written_at(wire_count), used_at(wire_count);
  Groups groups;
  for (const auto& [gate, stream] : circuit.steps) {
    size_t level = used_at[gate.output] + 1;
    for (const uint32_t wire : inputs_of(gate)) level = std::max(level, written_at[wire] + 1);
    for (const uint32_t wire : inputs_of(gate)) used_at[wire] = std::max(used_at[wire], level);
    written_at[gate.output] = used_at[gate.output] = level;
    groups[{level, stream}].push_back(gate);
  }
  return groups;
}

std::vector<Launch> split(const Groups& groups, size_t batch_limit) {
  std::vector<Launch> launches;
  for (const auto& [key, gates] : groups) {
    for (size_t i = 0; i < gates.size(); ++i) {
      if (i % batch_limit == 0) launches.push_back({.stream = key.second});
      launches.back().gates.push_back(gates[i]);
    }
  }
  return launches;
}

/// Which launches have touched a wire's device copy. An upload is a write.
struct History {
  std::optional<size_t> writer;
  std::vector<size_t> readers;
  bool is_output = false;
};

void link(std::vector<Launch>& launches, size_t index, std::vector<History>& wires) {
  Launch& launch = launches[index];
  for (const Gate& gate : launch.gates) {
    for (const uint32_t wire : inputs_of(gate)) {
      History& input = wires[wire];
      if (!input.writer) launch.uploads.push_back(wire);
      input.writer = input.writer.value_or(index);
      input.readers.push_back(index);
      launch.after.insert(*input.writer);
    }
    History& output = wires[gate.output];
    launch.after.insert(output.writer.value_or(index));
    launch.after.insert(output.readers.begin(), output.readers.end());
    output = {.writer = index, .is_output = true};
  }
  std::erase_if(launch.after, [&](size_t earlier) { return launches[earlier].stream == launch.stream; });
}

}  // namespace

std::vector<Launch> schedule(const Circuit& circuit, size_t wire_count) {
  std::vector<Launch> launches = split(group_by_level(circuit, wire_count), circuit.batch_limit);
  std::vector<History> wires(wire_count);
  for (size_t index = 0; index < launches.size(); ++index) link(launches, index, wires);
  for (size_t wire = 0; wire < wire_count; ++wire) {
    if (wires[wire].is_output) launches[*wires[wire].writer].downloads.push_back(wire);
  }
  return launches;
}

}  // namespace tfhe
