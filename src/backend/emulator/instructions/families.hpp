#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "backend/emulator/execution/collective.hpp"
#include "backend/emulator/execution/conditions.hpp"
#include "backend/emulator/program/decoder.hpp"

/// Each instruction family is a file with a table of its opcodes, and a row in families.cpp.
namespace warpfuzz::emulator {

using DecodeFunction = void (*)(Decoder& decoder);

struct Opcode {
  std::string_view name;
  DecodeFunction decode;
};
using OpcodeTable = std::span<const Opcode>;

OpcodeTable async_copy_opcodes();
OpcodeTable atomic_opcodes();
OpcodeTable bit_opcodes();
OpcodeTable call_opcodes();
OpcodeTable cluster_opcodes();
OpcodeTable compare_opcodes();
OpcodeTable control_opcodes();
OpcodeTable convert_opcodes();
OpcodeTable election_opcodes();
OpcodeTable float_opcodes();
OpcodeTable half_opcodes();
OpcodeTable integer_opcodes();
OpcodeTable load_store_opcodes();
OpcodeTable matrix_opcodes();
OpcodeTable mbarrier_opcodes();
OpcodeTable move_opcodes();
OpcodeTable surface_opcodes();
OpcodeTable sync_opcodes();
OpcodeTable tensor_map_opcodes();
OpcodeTable texture_opcodes();
OpcodeTable video_opcodes();
OpcodeTable warp_opcodes();
OpcodeTable warpgroup_opcodes();

/// The first type tells the families apart that share an opcode such as `add`. Null if there is none.
DecodeFunction find_decode_function(std::string_view opcode, std::optional<ptx::Type> type);

// What the decoder and the families borrow from each other.

/// A target that means whichever IR instruction follows.
inline constexpr uint32_t kNextIr = ptx::kNone;
IrInstruction make_branch(uint32_t statement, Operand condition, uint32_t if_true, uint32_t if_false);
IrInstruction make_jump(uint32_t statement, uint32_t target);
IrInstruction make_return(uint32_t statement);
/// `reason` is an index into `Function::refusals`.
IrInstruction make_refusal(uint32_t statement, size_t reason);

void emit_integer_conversion(Decoder& decoder, Operand to, ptx::Type to_type, Operand from,
                             ptx::Type from_type);
void emit_local_address(Decoder& decoder, Operand to, const Placement& placement, uint64_t offset);
void emit_generic_address(Decoder& decoder, Operand to, const Address& address, ptx::Space space);
void emit_copy(Decoder& decoder, Operand to, Operand from);
void emit_special_register(Decoder& decoder, Operand to, std::string_view name);
/// `operation` is 0 for and, 1 for or, 2 for xor.
void emit_logic(Decoder& decoder, uint32_t operation, Operand to, Operand left, Operand right);
void emit_select(Decoder& decoder, Operand to, Operand if_true, Operand if_false, Operand condition);
/// `parts` are of equal size, lowest first.
void emit_pack(Decoder& decoder, Operand whole, std::vector<Operand> parts);
void emit_unpack(Decoder& decoder, std::vector<Operand> parts, Operand whole);
void emit_fence(Decoder& decoder, Scope scope);
IrInstruction& emit_collective(Decoder& decoder, Conclusion conclusion, std::vector<Operand> results,
                               std::vector<Operand> inputs);
/// Waits for all live lanes of the warp, without ordering their memory accesses.
void emit_convergence(Decoder& decoder);
/// Makes the lanes wait until the condition holds.
IrInstruction& emit_wait(Decoder& decoder, WaitCondition condition);
/// Each of these takes over once the modifier in its name has been taken.
void decode_cluster_barrier(Decoder& decoder);
void decode_tensor_map_fence(Decoder& decoder);
void decode_bulk_copy(Decoder& decoder, bool reduces);
void decode_bulk_store(Decoder& decoder);
void decode_mma_async(Decoder& decoder);
/// Handles `add`, `sub` and `mad` with `.cc`, and `addc`, `subc` and `madc`.
void decode_carry_arithmetic(Decoder& decoder, bool writes_carry);
/// Takes the vector modifier, which must fit the number of elements, and gives their size together.
uint8_t take_access_size(Decoder& d, ptx::Type type, size_t elements);
/// The handler of a function that the device supplies, such as `vprintf`, or null.
Handler find_builtin(std::string_view name, const CallSite& call);

}  // namespace warpfuzz::emulator
