#include "backend/emulator/program/linked_module.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "ptx/parser.hpp"
#include "support/errors.hpp"

namespace warpfuzz::emulator {

LinkedModule::LinkedModule(std::vector<std::string> texts, GlobalMemory& memory, int device)
    : memory_(memory), device_(device) {
  units_.reserve(texts.size());
  for (std::string& text : texts) units_.push_back(ptx::parse_module(std::move(text)));
  link();
}

void LinkedModule::link() {
  uint64_t function_address = window_middle(kFunctionWindow);
  for (const ptx::Module& unit : units_) {
    const auto add = [&](std::string_view name, ptx::Linkage linkage, const Symbol& symbol) {
      Symbol& added = symbols_[&unit][name] = symbol;
      if (linkage == ptx::Linkage::Visible) visible_.emplace(name, &added);
    };
    for (const ptx::Variable& variable : unit.variables) {
      add(variable.name, variable.linkage, {.unit = &unit, .variable = &variable});
    }
    for (const ptx::Function& function : unit.functions) {
      function_address += kFunctionAddressStep;
      add(function.name, function.linkage,
          {.unit = &unit, .function = &function, .address = function_address});
    }
  }
}

LinkedModule::Symbol* LinkedModule::find(const ptx::Module* unit, std::string_view name) {
  if (unit != nullptr && unit->aliases.contains(name)) name = unit->aliases.at(name);
  Symbol* own = nullptr;
  for (const ptx::Module& candidate : units_) {
    if (own != nullptr || (unit != nullptr && unit != &candidate)) continue;
    auto& symbols = symbols_[&candidate];
    if (const auto found = symbols.find(name); found != symbols.end()) own = &found->second;
  }
  if (own != nullptr &&
      (own->function ? own->function->linkage : own->variable->linkage) == ptx::Linkage::Internal) {
    return own;
  }
  const auto visible = visible_.find(name);
  return visible != visible_.end() ? visible->second : own;
}

uint64_t LinkedModule::address_of(Symbol& symbol) {
  if (symbol.address == 0) bind(symbol, allocate(symbol), true);
  return symbol.address;
}

uint64_t LinkedModule::allocate(const Symbol& symbol) {
  const ptx::Variable& variable = *symbol.variable;
  if (variable.linkage == ptx::Linkage::Extern) {
    throw Refusal(
        fmt::format("the device variable '{}' is defined in no PTX", demangle(std::string(variable.name))));
  }
  AllocationOrigin origin{.kind = MemoryKind::Variable,
                          .name = demangle(std::string(variable.name)),
                          .device = device_,
                          .access = memory_of(device_)};
  GlobalMemory::Entry& entry = memory_.allocate(variable.size, std::move(origin));
  entry.is_constant = entry.is_read_only = variable.space == ptx::Space::Const;
  return entry.allocation.base;
}

void LinkedModule::bind(Symbol& symbol, uint64_t address, bool initialises) {
  symbol.address = address;
  if (initialises) initialise(symbol);
}

/// Variables may point to each other in a chain of any length, so this does not recurse.
void LinkedModule::initialise(const Symbol& symbol) {
  for (std::vector pending = {&symbol}; !pending.empty();) {
    const Symbol& next = *pending.back();
    pending.pop_back();
    write_initial_value(next, pending);
  }
}

void LinkedModule::write_initial_value(const Symbol& symbol, std::vector<const Symbol*>& created) {
  const ptx::Variable& variable = *symbol.variable;
  MemoryObject* object = memory_.object_holding(symbol.address, variable.size);
  if (object == nullptr) return;
  object->zero(symbol.address, variable.size);
  object->write(symbol.address, variable.initial);
  for (const ptx::Relocation& relocation : variable.relocations) {
    // What no PTX defines, such as __cxa_pure_virtual, stays null.
    Symbol* target = find(symbol.unit, relocation.symbol);
    if (target != nullptr && target->address == 0) {
      target->address = allocate(*target);
      created.push_back(target);
    }
    const uint64_t value = target == nullptr ? 0 : (target->address + relocation.addend) >> relocation.shift;
    object->write(symbol.address + relocation.offset,
                  std::as_bytes(std::span(&value, 1)).first(relocation.size));
  }
}

void LinkedModule::reset_variables() {
  for (auto& [unit, symbols] : symbols_) {
    for (auto& [name, symbol] : symbols) {
      if (symbol.variable != nullptr && symbol.address != 0) initialise(symbol);
    }
  }
}

std::vector<LinkedModule::Symbol*> LinkedModule::address_taken_functions() {
  std::vector<Symbol*> functions;
  for (const ptx::Module& unit : units_) {
    const auto consider = [&](std::string_view name) {
      Symbol* symbol = find(&unit, name);
      if (symbol != nullptr && symbol->function != nullptr && !symbol->function->is_kernel)
        functions.push_back(symbol);
    };
    for (const ptx::Variable& variable : unit.variables) {
      for (const ptx::Relocation& relocation : variable.relocations) consider(relocation.symbol);
    }
    for (const ptx::Function& function : unit.functions) ptx::for_each_moved_name(function, consider);
  }
  return functions;
}

}  // namespace warpfuzz::emulator
