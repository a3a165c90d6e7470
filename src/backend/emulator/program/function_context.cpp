#include "backend/emulator/program/function_context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/errors.hpp"

namespace warpfuzz::emulator {
namespace {

using Kind = ptx::Operand::Kind;
using ptx::Space;

uint8_t storage_class(uint32_t bytes) { return bytes == 0 ? 0 : bytes <= 4 ? 4 : 8; }

}  // namespace

const Function& KernelContext::require(const LinkedModule::Symbol& symbol) {
  const Function*& function = kernel_.function_at[symbol.address];
  if (function == nullptr) {
    function = &kernel_.functions.emplace_back(Function{.unit = symbol.unit, .syntax = symbol.function});
  }
  return *function;
}

void KernelContext::require_address_taken_functions() {
  if (std::exchange(has_indirect_calls_, true)) return;
  for (const LinkedModule::Symbol* symbol : module_.address_taken_functions()) require(*symbol);
}

FunctionContext::FunctionContext(KernelContext& kernel, Function& function, const ptx::Body& body)
    : kernel_(kernel), function_(function), body_(body) {
  for (const ptx::Type type : body.registers) register_bytes_.push_back(storage_class(ptx::size_of(type)));
  carry_flag_ = temporary(4);
  constant(kAllLanes, 4);
  lay_out_frame();
  find_local_arrays();
  // ptxas packs shared variables in the order of their declarations, and not of their first uses.
  for (const ptx::Variable& variable : body.variables) {
    if (variable.space == Space::Shared) kernel.shared().address_of(&function, variable);
  }
}

Operand FunctionContext::temporary(uint32_t bytes) {
  register_bytes_.push_back(storage_class(bytes));
  return {.slot = static_cast<uint32_t>(register_bytes_.size() - 1),
          .bank = Bank::Registers,
          .bytes = static_cast<uint8_t>(bytes)};
}

Operand FunctionContext::upper_half(uint32_t index) {
  const auto found = upper_halves_.find(index);
  return found != upper_halves_.end() ? found->second : upper_halves_[index] = temporary(8);
}

Operand FunctionContext::constant(uint64_t bits, uint32_t bytes) {
  if (bytes == 0) return bits != 0 ? kTrue : negated(kTrue);
  const bool wide = bytes == 8;
  if (!wide) bits = static_cast<uint32_t>(bits);
  std::vector<Lanes<uint32_t>>& pool = function_.constants;
  const auto [entry, added] = constant_offsets_.try_emplace({bits, wide}, pool.size() * sizeof pool[0]);
  if (added) {
    Lanes<uint32_t> words;
    for (uint32_t i = 0; i < kWarpSize; ++i)
      words[i] = static_cast<uint32_t>(wide ? bits >> (i % 2 * 32) : bits);
    pool.insert(pool.end(), wide ? 2 : 1, words);
  }
  return {.offset = entry->second, .bytes = static_cast<uint8_t>(bytes)};
}

uint64_t constant_value(const Function& function, const Operand& constant) {
  uint64_t bits = 0;
  std::memcpy(&bits, &function.constants[constant.offset / sizeof function.constants[0]], constant.bytes);
  return bits;
}

void FunctionContext::lay_out_frame() {
  const ptx::Function& syntax = *function_.syntax;
  const size_t signature_size = syntax.results.size() + syntax.parameters.size();
  uint64_t lasting_end = 0;
  uint64_t end = 0;
  for (size_t index = 0; index < body_.variables.size(); ++index) {
    const ptx::Variable& variable = body_.variables[index];
    const bool of_call = variable.space == Space::Param && index >= signature_size;
    if (variable.space != Space::Local && !of_call && (index >= signature_size || syntax.is_kernel)) {
      frame_ranges_.emplace_back();
      continue;
    }
    // nvcc gives each call a scope of its own that starts with this name, so calls can share their room.
    if (of_call && variable.name == "param0") end = lasting_end;
    const uint64_t begin = round_up(of_call ? end : function_.stack_bytes, std::max(variable.alignment, 8U));
    end = begin + variable.size;
    if (end > kMaxStackBytes) {
      throw Refusal(fmt::format("{} has more than {} bytes of local memory", kernel_.kernel().info.name,
                                kMaxStackBytes));
    }
    frame_ranges_.push_back({static_cast<uint32_t>(begin), static_cast<uint32_t>(end)});
    if (!of_call) lasting_end = end;
    if (variable.space == Space::Local) function_.local_bytes += variable.size;
    function_.stack_bytes = std::max<uint32_t>(function_.stack_bytes, end);
  }
  for (size_t index = 0; index < signature_size; ++index) {
    (index < syntax.results.size() ? function_.results : function_.parameters)
        .push_back(frame_ranges_[index]);
  }
}

void FunctionContext::find_local_arrays() {
  for (const ptx::Statement& statement : body_.statements) {
    const std::vector<ptx::Operand>& operands = statement.operands;
    if (operands.size() < 2 || operands[0].kind != Kind::Register) continue;
    const ptx::Operand& source = operands[1];
    if (statement.mnemonic.starts_with("mov") && source.kind == Kind::Variable &&
        body_.variables[source.index].name.starts_with("__local_depot")) {
      depot_pointers_[operands[0].index] = {source.index, Space::Local};
    }
    const auto depot =
        source.kind == Kind::Register ? depot_pointers_.find(source.index) : depot_pointers_.end();
    if (depot == depot_pointers_.end()) continue;
    if (statement.mnemonic.starts_with("cvta.local")) {
      depot_pointers_[operands[0].index] = {depot->second.variable, Space::Generic};
    } else if (statement.mnemonic.starts_with("add.u") && operands.back().kind == Kind::Integer) {
      array_starts_.push_back(frame_ranges_[depot->second.variable].begin + operands.back().value);
    }
  }
  std::ranges::sort(array_starts_);
}

std::optional<Placement> FunctionContext::local_array_at(const ptx::Operand& base, uint64_t offset) const {
  const auto depot = base.kind == Kind::Register ? depot_pointers_.find(base.index) : depot_pointers_.end();
  if (depot == depot_pointers_.end()) return std::nullopt;
  StackRange range = frame_ranges_[depot->second.variable];
  if (offset >= range.size()) return std::nullopt;
  range.begin += offset;
  const auto next = std::ranges::upper_bound(array_starts_, range.begin);
  if (next != array_starts_.end()) range.end = std::min(range.end, *next);
  return Placement{.space = depot->second.space, .in_frame = range};
}

Placement FunctionContext::place(const void* owner, const ptx::Variable& variable) {
  if (variable.space != Space::Shared) throw Unsupported{fmt::format("the place of '{}'", variable.name)};
  return {Space::Shared, kernel_.shared().address_of(owner, variable)};
}

std::optional<Placement> FunctionContext::placement_of(const ptx::Operand& name) {
  if (name.kind == Kind::Variable) {
    const ptx::Variable& variable = body_.variables[name.index];
    if (function_.syntax->is_kernel && name.index < kernel_.kernel().info.parameters.size()) {
      return Placement{Space::Param, parameter_address(name.index)};
    }
    if (variable.space != Space::Local && variable.space != Space::Param) return place(&function_, variable);
    return Placement{.space = variable.space, .in_frame = frame_ranges_[name.index]};
  }
  LinkedModule::Symbol* symbol =
      name.kind == Kind::Symbol ? kernel_.module().find(function_.unit, name.name) : nullptr;
  if (symbol == nullptr) return std::nullopt;
  if (symbol->variable != nullptr && symbol->variable->space != Space::Global &&
      symbol->variable->space != Space::Const) {
    return place(symbol->unit, *symbol->variable);
  }
  return Placement{Space::Global, kernel_.module().address_of(*symbol)};
}

}  // namespace warpfuzz::emulator
