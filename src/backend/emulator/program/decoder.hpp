#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/emulator/program/function_context.hpp"

namespace warpfuzz::emulator {

/// Input 0 and the offset of a memory access.
struct Address {
  Operand base;
  uint64_t offset = 0;
  bool in_frame = false;
};

/// Turns one statement into IR instructions. An instruction family takes the modifiers that it understands,
/// in any order; one that is left over makes the statement unsupported, so nothing is ever ignored by
/// accident.
class Decoder {
 public:
  using Type = ptx::Type;

  Decoder(FunctionContext& context, uint32_t statement);

  /// What cannot be run becomes an instruction that refuses when it is reached.
  std::vector<IrInstruction> decode() &&;

  FunctionContext& context() { return context_; }
  Kernel& kernel() { return context_.kernel().kernel(); }
  uint32_t statement() const { return index_; }
  std::string_view opcode() const { return opcode_; }

  bool has(std::string_view modifier) const { return std::ranges::count(modifiers_, modifier) != 0; }
  bool take(std::string_view modifier);
  /// The position in `choices` of the first that is present.
  std::optional<uint32_t> take_one_of(std::initializer_list<std::string_view> choices);
  uint32_t require_one_of(std::initializer_list<std::string_view> choices);
  /// Takes every modifier that starts with `prefix`, and returns the last.
  std::optional<std::string_view> take_prefixed(std::string_view prefix);
  /// The first type that is left.
  Type take_type();
  std::optional<Type> peek_type() const;
  ptx::Space take_space();

  size_t operand_count() const { return statement_.operands.size(); }
  const ptx::Operand& operand(size_t position);
  /// The parts of a list or pair, or else the operand alone.
  std::span<const ptx::Operand> elements(size_t position);

  /// A register that is wider than `type` is cut or extended by a further instruction.
  Operand input(const ptx::Operand& source, Type type);
  Operand result(const ptx::Operand& destination, Type type);
  Operand input(size_t position, Type type) { return input(operand(position), type); }
  Operand result(size_t position, Type type) { return result(operand(position), type); }
  /// Every operand from `first` on.
  std::vector<Operand> inputs_from(size_t first, Type type);
  std::vector<Operand> input_list(size_t position, Type type);
  std::vector<Operand> result_list(size_t position, Type type);
  /// Gives the lower and upper half of a register of 128 bits.
  std::vector<Operand> halves(size_t position);
  /// The brackets must hold that many `parts`, of which the first is the address.
  Address address(size_t position, ptx::Space space, size_t parts = 1);
  /// Gives an address as a generic one, in a register.
  Operand generic_address(size_t position, ptx::Space space, size_t parts = 1);
  /// The operand must be a number.
  int64_t literal(size_t position);

  Operand constant(uint64_t bits, Type type) { return context_.constant(bits, ptx::size_of(type)); }
  Operand temporary(Type type) { return context_.temporary(ptx::size_of(type)); }

  /// The reference lasts until the next call.
  IrInstruction& emit(Handler handler, std::vector<Operand> results, std::vector<Operand> inputs);
  /// The usual form: one result, and all the other operands as inputs of one type.
  IrInstruction& emit_uniform(Handler handler, Type type, size_t input_count);

  [[noreturn]] static void unsupported(std::string why = {}) { throw Unsupported{std::move(why)}; }

 private:
  struct Extension {
    Operand wide;
    Operand narrow;
    bool is_signed;
  };

  Operand register_operand(const ptx::Operand& source, Type type) const;
  Operand named_input(const ptx::Operand& source, Type type);
  void decode_unguarded();
  void apply_guard(const Operand& guard);

  FunctionContext& context_;
  uint32_t index_;
  const ptx::Statement& statement_;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  size_t operands_read_ = 0;
  std::vector<IrInstruction> code_;
  std::vector<Extension> extensions_;
};

}  // namespace warpfuzz::emulator
