#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/syntax.hpp"

namespace warpfuzz::ptx {

/// What each pair of braces in a body declares. Inline assembly reuses names freely in nested scopes.
class Scopes {
 public:
  /// A vector register is as many plain ones.
  struct RegisterType {
    Type type;
    uint32_t elements = 1;
  };

  /// The scope that declarations now go to.
  uint32_t current() const { return current_; }
  void open();
  void close() { current_ = scopes_[current_].parent; }

  /// Declares a variable or a label. `index` is its place in the body's list of those.
  void declare(std::string_view name, Operand::Kind kind, size_t index);
  void declare_register(std::string_view name, RegisterType type) {
    scopes_[current_].registers[name] = type;
  }
  /// `%r<20>` declares %r0 to %r19.
  void declare_registers(std::string_view prefix, RegisterType type, uint32_t count) {
    scopes_[current_].register_ranges[prefix] = {type, count};
  }

  /// Turns the symbols in `operand` that are declared in or around `scope` into what they name. A register is
  /// added to `registers` when it is first named.
  void resolve(Operand& operand, uint32_t scope, std::vector<Type>& registers);

 private:
  struct Meaning {
    Operand::Kind kind;
    uint32_t index;
    uint32_t elements = 1;
  };
  struct RegisterRange {
    RegisterType type;
    uint32_t count;
  };
  struct Scope {
    uint32_t parent = kNone;
    std::unordered_map<std::string_view, Meaning> names;
    std::unordered_map<std::string_view, RegisterType> registers;
    std::unordered_map<std::string_view, RegisterRange> register_ranges;

    std::optional<RegisterType> register_type(std::string_view name) const;
  };

  std::optional<Meaning> find(std::string_view name, uint32_t innermost, std::vector<Type>& registers);

  std::vector<Scope> scopes_ = std::vector<Scope>(1);
  uint32_t current_ = 0;
};

}  // namespace warpfuzz::ptx
