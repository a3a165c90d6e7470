#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "backend/emulator/memory/global_memory.hpp"
#include "ptx/syntax.hpp"

namespace warpfuzz::emulator {

/// The PTX of one fat binary, which under `-rdc` is several units that refer to each other.
class LinkedModule {
 public:
  /// A function or a variable at module scope.
  struct Symbol {
    const ptx::Module* unit = nullptr;
    const ptx::Function* function = nullptr;
    const ptx::Variable* variable = nullptr;
    uint64_t address = 0;  ///< A variable gets one when it is first used.
  };

  LinkedModule(std::vector<std::string> texts, GlobalMemory& memory, int device);

  const std::vector<ptx::Module>& units() const { return units_; }
  /// What `name` means within `unit`, or to the host if `unit` is null.
  Symbol* find(const ptx::Module* unit, std::string_view name);
  /// Of a function, or of a global or constant variable, which this creates on first use.
  uint64_t address_of(Symbol& symbol);
  /// Places a variable in memory that is already mapped.
  void bind(Symbol& symbol, uint64_t address, bool initialises);
  void reset_variables();
  /// Every function that an indirect call might reach.
  std::vector<Symbol*> address_taken_functions();

 private:
  void link();
  uint64_t allocate(const Symbol& symbol);
  void initialise(const Symbol& symbol);
  /// Adds the variables that it had to allocate to `created`; they have no value yet.
  void write_initial_value(const Symbol& symbol, std::vector<const Symbol*>& created);

  GlobalMemory& memory_;
  int device_;
  std::vector<ptx::Module> units_;
  std::map<const ptx::Module*, std::unordered_map<std::string_view, Symbol>> symbols_;
  std::unordered_map<std::string_view, Symbol*> visible_;
};

}  // namespace warpfuzz::emulator
