#include "backend/emulator/program/decoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "backend/emulator/instructions/families.hpp"
#include "ptx/constants.hpp"

namespace warpfuzz::emulator {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Space;

}  // namespace

Decoder::Decoder(FunctionContext& context, uint32_t statement)
    : context_(context), index_(statement), statement_(context.body().statements[statement]) {
  const std::string_view text = statement_.mnemonic;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find_first_of(". \t\r\n", begin), text.size());
    if (end != begin) (begin == 0 ? opcode_ : modifiers_.emplace_back()) = text.substr(begin, end - begin);
    begin = end + 1;
  }
}

std::vector<IrInstruction> Decoder::decode() && {
  std::optional<Operand> guard;
  try {
    if (statement_.guard) guard = register_operand(*statement_.guard, Type::Pred);
    decode_unguarded();
  } catch (const Unsupported& unsupported) {
    std::vector<std::string>& refusals = context_.function().refusals;
    refusals.push_back(unsupported.why);
    code_ = {make_refusal(index_, refusals.size() - 1)};
  }
  if (guard && !code_.empty()) apply_guard(*guard);
  return std::move(code_);
}

void Decoder::decode_unguarded() {
  const DecodeFunction decode_family = find_decode_function(opcode_, has("f32x2") ? Type::F32 : peek_type());
  if (decode_family == nullptr) unsupported();
  decode_family(*this);
  if (!modifiers_.empty()) unsupported(fmt::format("the modifier '.{}'", modifiers_.front()));
  if (operands_read_ < operand_count()) unsupported(fmt::format("{} operands", operand_count()));
  for (const Extension& extension : extensions_) {
    emit_integer_conversion(*this, extension.wide, Type::U64, extension.narrow,
                            extension.is_signed ? Type::S32 : Type::U32);
  }
}

void Decoder::apply_guard(const Operand& guard) {
  IrInstruction& only = code_.front();
  if (code_.size() == 1 && !only.needs_all_lanes) {
    only.instruction.guard = guard;
  } else if (code_.size() == 1 && only.targets.size() == 1 && only.inputs.empty()) {
    only = make_branch(index_, guard, only.targets.front(), index_ + 1);
  } else {
    code_.insert(code_.begin(), make_branch(index_, negated(guard), index_ + 1, kNextIr));
  }
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<uint32_t> Decoder::take_one_of(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return std::nullopt;
  const uint32_t position = std::ranges::find(choices, *found) - choices.begin();
  modifiers_.erase(found);
  return position;
}

uint32_t Decoder::require_one_of(std::initializer_list<std::string_view> choices) {
  const std::optional<uint32_t> position = take_one_of(choices);
  if (!position) unsupported();
  return *position;
}

std::optional<std::string_view> Decoder::take_prefixed(std::string_view prefix) {
  std::optional<std::string_view> last;
  std::erase_if(modifiers_, [&](std::string_view modifier) {
    if (modifier.starts_with(prefix)) last = modifier;
    return modifier.starts_with(prefix);
  });
  return last;
}

std::optional<ptx::Type> Decoder::peek_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = ptx::type_named(modifier)) return type;
  }
  return std::nullopt;
}

ptx::Type Decoder::take_type() {
  const std::optional<Type> type = peek_type();
  if (!type || type == Type::B128) unsupported("its type");
  modifiers_.erase(std::ranges::find(modifiers_, type, ptx::type_named));
  return *type;
}

Space Decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto space = ptx::space_named(modifier)) {
      take(modifier);
      return *space;
    }
  }
  return Space::Generic;
}

const ptx::Operand& Decoder::operand(size_t position) {
  if (position >= operand_count()) unsupported("too few operands");
  operands_read_ = std::max(operands_read_, position + 1);
  return statement_.operands[position];
}

std::span<const ptx::Operand> Decoder::elements(size_t position) {
  const ptx::Operand& whole = operand(position);
  return whole.kind == Kind::List || whole.kind == Kind::Pair ? whole.elements : std::span(&whole, 1);
}

/// As wide as the register is, which may be wider than `type`.
Operand Decoder::register_operand(const ptx::Operand& source, Type type) const {
  if (source.kind != Kind::Register || !source.name.empty() || source.value != 0)
    unsupported("an operand's form");
  const uint32_t held = ptx::size_of(context_.body().registers[source.index]);
  const uint32_t wanted = ptx::size_of(type);
  if ((held == 0) != (wanted == 0) || held > 8 || (wanted == 8 && held != 8))
    unsupported("a register's type");
  const Operand operand{
      .slot = source.index, .bank = Bank::Registers, .bytes = static_cast<uint8_t>(held == 8 ? 8 : wanted)};
  return source.negated ? negated(operand) : operand;
}

Operand Decoder::named_input(const ptx::Operand& source, Type type) {
  const std::optional<Placement> placement = context_.placement_of(source);
  if (placement && !placement->in_frame) {
    const bool fits_32_bits = placement->space == Space::Param
                                  ? parameter_at(placement->address) < kMostShortParameters
                                  : placement->space != Space::Global;
    if (ptx::size_of(type) < 8 && !fits_32_bits) unsupported("an address of 32 bits");
    return constant(placement->address + source.value, type);
  }
  const Operand value = temporary(type);
  if (placement) {
    emit_local_address(*this, value, *placement, source.value);
  } else {
    emit_special_register(*this, value, source.name);
  }
  return value;
}

Operand Decoder::input(const ptx::Operand& source, Type type) {
  if (source.kind == Kind::Integer || source.kind == Kind::Float32 || source.kind == Kind::Float64) {
    return constant(ptx::constant_bits(source, type), type);
  }
  if ((source.kind == Kind::Variable || source.kind == Kind::Symbol) && type != Type::Pred) {
    return named_input(source, type);
  }
  const Operand held = register_operand(source, type);
  if (held.bytes == ptx::size_of(type)) return held;
  const Operand low = temporary(type);
  emit_integer_conversion(*this, low, Type::U32, held, Type::U64);
  return low;
}

Operand Decoder::result(const ptx::Operand& destination, Type type) {
  if (destination.kind == Kind::Sink) return temporary(type);
  const Operand held = register_operand(destination, type);
  if (held.bytes == ptx::size_of(type)) return held;
  const Operand narrow = temporary(type);
  extensions_.push_back({held, narrow, ptx::is_signed(type)});
  extensions_.back().narrow.bytes = 4;
  return narrow;
}

std::vector<Operand> Decoder::inputs_from(size_t first, Type type) {
  std::vector<Operand> inputs;
  for (size_t position = first; position < operand_count(); ++position)
    inputs.push_back(input(position, type));
  return inputs;
}

std::vector<Operand> Decoder::input_list(size_t position, Type type) {
  std::vector<Operand> inputs;
  for (const ptx::Operand& element : elements(position)) inputs.push_back(input(element, type));
  return inputs;
}

std::vector<Operand> Decoder::result_list(size_t position, Type type) {
  std::vector<Operand> results;
  for (const ptx::Operand& element : elements(position)) results.push_back(result(element, type));
  return results;
}

std::vector<Operand> Decoder::halves(size_t position) {
  const ptx::Operand& whole = operand(position);
  if (whole.kind != Kind::Register || context_.body().registers[whole.index] != Type::B128)
    unsupported("a register's type");
  return {{.slot = whole.index, .bank = Bank::Registers, .bytes = 8}, context_.upper_half(whole.index)};
}

int64_t Decoder::literal(size_t position) {
  if (operand(position).kind != Kind::Integer) unsupported("an operand that is no constant");
  return static_cast<int64_t>(operand(position).value);
}

Operand Decoder::generic_address(size_t position, Space space, size_t parts) {
  const Address given = address(position, space, parts);
  if (given.in_frame) unsupported("its address");
  const Operand result = temporary(Type::U64);
  emit_generic_address(*this, result, given, space);
  return result;
}

Address Decoder::address(size_t position, Space space, size_t parts) {
  const ptx::Operand& brackets = operand(position);
  if (brackets.kind != Kind::Address || brackets.elements.size() != parts) unsupported("its address");
  const ptx::Operand& base = brackets.elements.front();
  if (base.kind == Kind::Register) {
    const bool wide = ptx::size_of(context_.body().registers[base.index]) == 8;
    const Address given = {input(base, wide ? Type::U64 : Type::U32), brackets.value};
    if (space != Space::Param) return given;
    const Operand whole = temporary(Type::U64);
    emit_generic_address(*this, whole, given, space);
    return {whole, 0};
  }
  const Operand zero = constant(0, Type::U64);
  if (base.kind == Kind::Integer) return {zero, brackets.value};
  const std::optional<Placement> placement = context_.placement_of(base);
  if (!placement) unsupported(fmt::format("the unknown name '{}'", base.name));
  if (placement->in_frame && placement->space == Space::Param) {
    return {zero, placement->in_frame->begin + brackets.value, true};
  }
  if (placement->in_frame) {
    const Operand start = temporary(Type::U64);
    emit_local_address(*this, start, {.space = Space::Generic, .in_frame = placement->in_frame}, 0);
    return {start, brackets.value};
  }
  const bool needs_window = placement->space == Space::Shared && space == Space::Generic;
  return {zero, placement->address + brackets.value + (needs_window ? window_middle(kSharedWindow) : 0)};
}

IrInstruction& Decoder::emit(Handler handler, std::vector<Operand> results, std::vector<Operand> inputs) {
  if (handler == nullptr) unsupported("its type");
  if (results.size() > UINT8_MAX || inputs.size() > UINT8_MAX) unsupported("so many operands");
  return code_.emplace_back(IrInstruction{.instruction = {.handler = handler, .statement = index_},
                                          .results = std::move(results),
                                          .inputs = std::move(inputs)});
}

IrInstruction& Decoder::emit_uniform(Handler handler, Type type, size_t input_count) {
  if (operand_count() != input_count + 1) unsupported(fmt::format("{} operands", operand_count()));
  return emit(handler, {result(0, type)}, inputs_from(1, type));
}

}  // namespace warpfuzz::emulator
