#pragma once

#include <deque>
#include <string>
#include <vector>

#include "ptx/syntax.hpp"

namespace warpfuzz::ptx {

/// One way to get a statement wrong.
struct Edit {
  std::string_view mutator;
  std::string description;  ///< It speaks of the source, since the reader has not seen the PTX.
  /// It tells this edit from others at the same place, and is the same in all copies of that place.
  std::string key;
  std::vector<Statement> replacement;
  bool synchronises = false;
};

/// The mutation operators. Edits may add registers to the body, and their mnemonics point into `mnemonics`.
class Mutators {
 public:
  Mutators(Body& body, std::deque<std::string>& mnemonics) : body_(body), mnemonics_(mnemonics) {}

  std::vector<Edit> edits_of(const Statement& statement);

 private:
  /// Gives the statement under another mnemonic.
  Statement renamed(const Statement& statement, std::string mnemonic);
  Statement renamed(const Statement& statement, std::string mnemonic, std::vector<Operand> operands);
  Operand new_register(Type type);

  void change_comparison(const Statement& statement, std::vector<Edit>& edits);
  void change_operator(const Statement& statement, std::vector<Edit>& edits);
  void weaken_order(const Statement& statement, std::vector<Edit>& edits);
  void split_atomic(const Statement& statement, std::vector<Edit>& edits);

  Body& body_;
  std::deque<std::string>& mnemonics_;
};

}  // namespace warpfuzz::ptx
