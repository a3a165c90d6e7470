#include "ptx/scopes.hpp"

#include <algorithm>
#include <charconv>

namespace warpfuzz::ptx {
namespace {

/// Turns a vector register into the list of its elements, or into the one that its selector names.
void select_elements(Operand& vector, uint32_t count) {
  if (vector.name.empty()) {
    for (uint32_t i = 0; i < count; ++i)
      vector.elements.push_back({.kind = Operand::Kind::Register, .index = vector.index + i});
    vector.kind = Operand::Kind::List;
  } else if (const size_t letter = std::string_view("xyzwrgba").find(vector.name);
             vector.name.size() == 1 && letter < 8 && letter % 4 < count) {
    vector.index += letter % 4;
    vector.name = {};
  }
}

}  // namespace

void Scopes::open() {
  scopes_.push_back({.parent = current_});
  current_ = scopes_.size() - 1;
}

void Scopes::declare(std::string_view name, Operand::Kind kind, size_t index) {
  scopes_[current_].names[name] = {kind, static_cast<uint32_t>(index)};
}

std::optional<Scopes::RegisterType> Scopes::Scope::register_type(std::string_view name) const {
  constexpr size_t kMaxDigits = 10;
  if (const auto found = registers.find(name); found != registers.end()) return found->second;
  const size_t digits = std::min(name.size() - (name.find_last_not_of("0123456789") + 1), kMaxDigits);
  for (size_t split = name.size() - digits; split < name.size(); ++split) {
    const auto range = register_ranges.find(name.substr(0, split));
    uint32_t number = kNone;
    std::from_chars(name.data() + split, name.data() + name.size(), number);
    if (range != register_ranges.end() && number < range->second.count) return range->second.type;
  }
  return std::nullopt;
}

std::optional<Scopes::Meaning> Scopes::find(std::string_view name, uint32_t innermost,
                                            std::vector<Type>& registers) {
  for (uint32_t index = innermost; index != kNone; index = scopes_[index].parent) {
    Scope& scope = scopes_[index];
    if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
    if (const auto type = scope.register_type(name)) {
      registers.insert(registers.end(), type->elements, type->type);
      return scope.names[name] = {Operand::Kind::Register,
                                  static_cast<uint32_t>(registers.size() - type->elements), type->elements};
    }
  }
  return std::nullopt;
}

void Scopes::resolve(Operand& operand, uint32_t scope, std::vector<Type>& registers) {
  for (Operand& element : operand.elements) resolve(element, scope, registers);
  if (operand.kind != Operand::Kind::Symbol) return;
  const size_t dot = operand.name.find('.');
  const std::optional<Meaning> meaning = find(operand.name.substr(0, dot), scope, registers);
  if (!meaning) return;
  operand.kind = meaning->kind;
  operand.index = meaning->index;
  operand.name = dot == std::string_view::npos ? std::string_view() : operand.name.substr(dot + 1);
  if (meaning->elements > 1) select_elements(operand, meaning->elements);
}

}  // namespace warpfuzz::ptx
