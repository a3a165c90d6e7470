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

void find_idle_counters(FlowGraph& graph, const Function& function) {
  std::vector<uint32_t> effects;
  for (const BasicBlock& block : graph.blocks) {
    // All of a device function may lie within a loop of its caller's.
    if (!block.in_loop && function.syntax->is_kernel) continue;
    for (const IrInstruction& ir : block.code) {
      if (!only_computes(ir)) for_each_use(ir, [&](const Operand& use) { effects.push_back(use.slot); });
    }
  }
  const std::vector<bool> matters = sources_of(graph, std::move(effects));
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code)
      ir.instruction.only_counts = block.in_loop && only_computes(ir) && !defines_any(ir, matters);
  }
}

}  // namespace warpfuzz::checks
