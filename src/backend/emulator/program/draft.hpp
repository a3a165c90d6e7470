#pragma once

#include <vector>

#include "backend/emulator/program/instruction.hpp"

namespace warpfuzz::emulator {

/// What an instruction's results depend on, where that lets it run less often.
enum class Origin : uint8_t {
  Lanes,
  Launch,  ///< They are the same for every thread of a launch.
  Copy,    ///< Its one result is its one input.
};

/// An instruction while its function is being built. `instruction` gets its operands and successors last.
struct Draft {
  Instruction instruction;
  std::vector<Operand> results;
  std::vector<Operand> inputs;
  std::vector<uint32_t> targets;  ///< Statements, then drafts, then blocks, as building goes on.
  bool falls_through = true;
  bool needs_all_lanes = false;  ///< It may block or leave, so a guard becomes a branch around it.
  bool compares_integers = false;
  Origin origin = Origin::Lanes;

  Draft& flow(Flow flow) {
    instruction.flow = flow;
    return *this;
  }
  Draft& moves_bits(uint8_t data_inputs) {
    instruction.data_inputs = data_inputs;
    return flow(Flow::MovesBits);
  }
  Draft& algebra(Algebra algebra) {
    instruction.algebra = algebra;
    return *this;
  }
  Draft& immediate(uint64_t value) {
    instruction.immediate = value;
    return *this;
  }
  Draft& mode(uint32_t value) {
    instruction.mode = value;
    return *this;
  }
  Draft& from(Origin source) {
    origin = source;
    return *this;
  }
  Draft& may_block() {
    needs_all_lanes = true;
    return *this;
  }
  Draft& leaves() {
    falls_through = false;
    return may_block();
  }
  bool is_guarded() const { return instruction.guard.is_register() || instruction.guard.flip != 0; }
};

struct BasicBlock {
  std::vector<Draft> drafts;
  std::vector<uint32_t> successors;  ///< The targets of its last draft, else the block that it falls into.
  bool in_loop = false;
};

/// A function between decoding and execution.
struct FlowGraph {
  std::vector<BasicBlock> blocks;
  std::vector<uint8_t> register_bytes;  ///< By virtual number: 0, 4 or 8.
  uint32_t lasting_registers = 0;  ///< Only registers below this number carry values from block to block.
};

/// Calls `visit` with each register that a draft reads, its guard included.
template <class AnyDraft, class Visit>
void for_each_use(AnyDraft& draft, Visit visit) {
  if (draft.instruction.guard.is_register()) visit(draft.instruction.guard);
  for (auto& input : draft.inputs) {
    if (input.is_register()) visit(input);
  }
}

template <class AnyDraft, class Visit>
void for_each_register(AnyDraft& draft, Visit visit) {
  for_each_use(draft, visit);
  for (auto& result : draft.results) visit(result);
}

}  // namespace warpfuzz::emulator
