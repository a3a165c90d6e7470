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
struct IrInstruction {
  Instruction instruction;
  std::vector<Operand> results;
  std::vector<Operand> inputs;
  std::vector<uint32_t> targets;  ///< Statements, then IR instructions, then blocks, as building goes on.
  bool falls_through = true;
  bool needs_all_lanes = false;  ///< It may block or leave, so a guard becomes a branch around it.
  bool compares_integers = false;
  bool reads_thread_x = false;
  bool may_add_pointer = false;  ///< Its handler heeds `Instruction::added_pointer`.
  Origin origin = Origin::Lanes;

  IrInstruction& flow(Flow flow) {
    instruction.flow = flow;
    return *this;
  }
  IrInstruction& moves_bits(uint8_t data_inputs) {
    instruction.data_inputs = data_inputs;
    return flow(Flow::MovesBits);
  }
  IrInstruction& algebra(Algebra algebra) {
    instruction.algebra = algebra;
    return *this;
  }
  IrInstruction& immediate(uint64_t value) {
    instruction.immediate = value;
    return *this;
  }
  IrInstruction& mode(uint32_t value) {
    instruction.mode = value;
    return *this;
  }
  IrInstruction& from(Origin source) {
    origin = source;
    return *this;
  }
  IrInstruction& may_block() {
    needs_all_lanes = true;
    return *this;
  }
  IrInstruction& leaves() {
    falls_through = false;
    return may_block();
  }
  bool is_guarded() const { return instruction.guard.is_register() || instruction.guard.flip != 0; }
};

struct BasicBlock {
  std::vector<IrInstruction> code;
  std::vector<uint32_t>
      successors;  ///< The targets of its last IR instruction, else the block that it falls into.
  bool in_loop = false;
};

/// A function between decoding and execution.
struct FlowGraph {
  std::vector<BasicBlock> blocks;
  std::vector<uint8_t> register_bytes;  ///< Each virtual register has 0, 4 or 8.
  uint32_t lasting_registers = 0;  ///< Only registers below this number carry values from block to block.
};

/// Calls `visit` with each register that an IR instruction reads, its guard included.
template <class AnyIr, class Visit>
void for_each_use(AnyIr& ir, Visit visit) {
  if (ir.instruction.guard.is_register()) visit(ir.instruction.guard);
  for (auto& input : ir.inputs) {
    if (input.is_register()) visit(input);
  }
}

template <class AnyIr, class Visit>
void for_each_register(AnyIr& ir, Visit visit) {
  for_each_use(ir, visit);
  for (auto& result : ir.results) visit(result);
}

}  // namespace warpfuzz::emulator
