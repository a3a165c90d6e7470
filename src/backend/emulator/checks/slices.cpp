#include "backend/emulator/checks/slices.hpp"

#include <algorithm>

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// Says for each register whether any of `uses` is computed from it. The walk stops at loads.
std::vector<bool> sources_of(const FlowGraph& graph, std::vector<uint32_t> uses) {
  std::vector<std::vector<const IrInstruction*>> definitions(graph.register_bytes.size());
  for (const BasicBlock& block : graph.blocks) {
    for (const IrInstruction& ir : block.code) {
      if (ir.instruction.memory.bytes != 0) continue;
      for (const Operand& result : ir.results) definitions[result.slot].push_back(&ir);
    }
  }
  std::vector<bool> is_source(definitions.size());
  while (!uses.empty()) {
    const uint32_t slot = uses.back();
    uses.pop_back();
    if (is_source[slot]) continue;
    is_source[slot] = true;
    for (const IrInstruction* ir : definitions[slot])
      for_each_use(*ir, [&](const Operand& use) { uses.push_back(use.slot); });
  }
  return is_source;
}

bool defines_any(const IrInstruction& ir, const std::vector<bool>& registers) {
  return std::ranges::any_of(ir.results, [&](const Operand& result) { return registers[result.slot]; });
}

bool only_computes(const IrInstruction& ir) {
  return ir.instruction.flow < Flow::Originates && !ir.needs_all_lanes && !ir.results.empty();
}

/// Whether `use` is the one value of a store that other threads may see. Those of a call or a vector count as
/// steering.
bool is_stored_value(const IrInstruction& ir, const Operand& use) {
  const MemoryUse& memory = ir.instruction.memory;
  return ir.instruction.flow == Flow::Stores && memory.space != ptx::Space::Local && !memory.in_frame &&
         !ir.needs_all_lanes && &use == &ir.inputs.back() && ir.inputs.size() == 2 &&
         (!memory.is_atomic || ir.results.empty());
}

}  // namespace

void find_volatile_data(FlowGraph& graph) {
  std::vector<uint32_t> stored;
  for (const BasicBlock& block : graph.blocks) {
    for (const IrInstruction& ir : block.code) {
      const MemoryUse& use = ir.instruction.memory;
      if (!use.writes || use.is_atomic || use.space == ptx::Space::Local) continue;
      for (const Operand& value : std::span(ir.inputs).subspan(1)) {
        if (value.is_register()) stored.push_back(value.slot);
      }
    }
  }
  const std::vector<bool> is_data = sources_of(graph, std::move(stored));
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) {
      MemoryUse& use = ir.instruction.memory;
      use.is_volatile_data = use.is_volatile && use.reads && defines_any(ir, is_data);
    }
  }
}

void find_bearings(FlowGraph& graph, const Function& function) {
  std::vector<uint32_t> steering;
  std::vector<uint32_t> stored;
  std::vector<bool> varies(graph.register_bytes.size());
  for (const BasicBlock& block : graph.blocks) {
    // All of a device function may lie within a loop of its caller's.
    if (!block.in_loop && function.syntax->is_kernel) continue;
    for (const IrInstruction& ir : block.code) {
      bool is_constant = ir.instruction.memory.bytes == 0;
      for_each_use(ir, [&](const Operand& use) {
        is_constant = false;
        if (!only_computes(ir)) (is_stored_value(ir, use) ? stored : steering).push_back(use.slot);
      });
      for (const Operand& result : ir.results) varies[result.slot] = varies[result.slot] || !is_constant;
    }
  }
  const std::vector<bool> steers = sources_of(graph, std::move(steering));
  const std::vector<bool> is_stored = sources_of(graph, std::move(stored));
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) {
      Instruction& in = ir.instruction;
      for_each_use(ir, [&](const Operand& use) {
        in.stores_hidden_state |= is_stored_value(ir, use) && !steers[use.slot] && varies[use.slot];
      });
      // The results of other accesses, such as a matrix load or an asynchronous copy, are not simply what
      // they read.
      const bool is_simple = only_computes(ir) || (in.memory.bytes != 0 && !ir.needs_all_lanes &&
                                                   (in.memory.is_atomic || !ir.results.empty()));
      if (!block.in_loop || !is_simple || defines_any(ir, steers)) continue;
      in.bearing =
          only_computes(ir) && !defines_any(ir, is_stored) ? Bearing::OnlyCounts : Bearing::OnlyStored;
    }
  }
}

}  // namespace warpfuzz::checks
