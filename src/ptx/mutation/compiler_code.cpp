#include "ptx/mutation/compiler_code.hpp"

#include <algorithm>
#include <span>

#include <map>
#include <set>
#include <tuple>
#include "ptx/mutation/mnemonic.hpp"

namespace warpfuzz::ptx {
namespace {

using Kind = Operand::Kind;

class Registers {
 public:
  explicit Registers(const Body& body) : members_(body.registers.size()) {}

  void add(const Operand& operand) {
    if (operand.kind == Kind::Register) members_[operand.index] = true;
  }
  void add_inputs(const Statement& statement) {
    for (const Operand& input : std::span(statement.operands).subspan(1)) add(input);
  }
  bool has(const Operand& operand) const { return operand.kind == Kind::Register && members_[operand.index]; }
  bool has_result(const Statement& statement) const {
    return !statement.operands.empty() && has(statement.operands.front());
  }

 private:
  std::vector<bool> members_;
};

Registers find_pointers(const Body& body) {
  Registers pointers(body);
  for (const Statement& statement : body.statements) {
    for (const Operand& operand : statement.operands) {
      if (operand.kind == Kind::Address && !operand.elements.empty()) pointers.add(operand.elements.front());
    }
  }
  const auto points = [&](const Operand& input) {
    return pointers.has(input) || input.kind == Kind::Variable ||
           (input.kind == Kind::Symbol && !input.name.starts_with('%'));
  };
  // The second pass follows pointers round loops.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Statement& statement : body.statements) {
      const Mnemonic mnemonic(statement.mnemonic);
      if (!mnemonic.is({"add", "mad", "mov", "cvta"}) || statement.operands.empty()) continue;
      if (mnemonic.is({"cvta"}) || std::ranges::any_of(std::span(statement.operands).subspan(1), points))
        pointers.add(statement.operands.front());
    }
  }
  return pointers;
}

void flag_address_arithmetic(const Body& body, std::vector<bool>& flags) {
  const Registers pointers = find_pointers(body);
  Registers offsets(body);
  // These are offsets in bytes that a mask will cut to the range of a narrower index.
  Registers masked(body);
  for (size_t index = body.statements.size(); index-- > 0;) {
    const Statement& statement = body.statements[index];
    const Mnemonic mnemonic(statement.mnemonic);
    const bool has_constant = !statement.operands.empty() && statement.operands.back().kind == Kind::Integer;
    const bool is_offset = has_constant && (offsets.has_result(statement) || masked.has_result(statement));
    if (mnemonic.is({"add", "sub", "mad", "mov"}) && pointers.has_result(statement)) {
      offsets.add_inputs(statement);
    } else if (is_offset && (mnemonic.is({"and"}) ? statement.operands.back().value % 2 == 0
                                                  : mnemonic.is({"add"}) && masked.has_result(statement))) {
      masked.add_inputs(statement);
    } else if (!is_offset || !mnemonic.is({"mul", "shl"})) {
      continue;
    }
    flags[index] = true;
  }
}

/// nvcc tests whether both operands of a 64-bit division fit in 32 bits, with an `or`, an `and` and a `setp`.
void flag_division_shortcuts(const Body& body, std::vector<bool>& flags) {
  constexpr uint64_t kHighHalf = 0xffffffff00000000;
  constexpr size_t kFarthestDivision = 12;
  const std::span<const Statement> all = body.statements;
  const auto divides = [](const Statement& statement) {
    return Mnemonic(statement.mnemonic).is({"div", "rem"});
  };
  for (size_t index = 1; index + 1 < all.size(); ++index) {
    if (all[index].mnemonic != "and.b64" || all[index].operands.empty() ||
        all[index].operands.back().value != kHighHalf || !all[index + 1].mnemonic.starts_with("setp") ||
        std::ranges::none_of(all.subspan(index, std::min(kFarthestDivision, all.size() - index)), divides))
      continue;
    flags[index] = flags[index + 1] = true;
    if (all[index - 1].mnemonic == "or.b64") flags[index - 1] = true;
  }
}

bool is_same_register(const Operand& a, const Operand& b) {
  return a.kind == Kind::Register && b.kind == Kind::Register && a.index == b.index;
}

/// A signed division by a constant rounds towards zero by adding something made from the sign bit.
void flag_sign_corrections(const Body& body, std::vector<bool>& flags) {
  std::map<uint32_t, size_t> definitions;
  std::set<const Statement*> corrections;
  const auto defined_by = [&](const Operand& operand, std::string_view prefix) -> const Statement* {
    const auto found = definitions.find(operand.index);
    const bool fits = operand.kind == Kind::Register && found != definitions.end() &&
                      body.statements[found->second].mnemonic.starts_with(prefix);
    return fits ? &body.statements[found->second] : nullptr;
  };
  const auto takes_sign = [](const Statement* shift) {
    return shift != nullptr && shift->operands[2].kind == Kind::Integer &&
           shift->operands[2].value == (shift->mnemonic.ends_with("64") ? 63 : 31);
  };
  for (size_t index = 0; index < body.statements.size(); ++index) {
    const Statement& statement = body.statements[index];
    const std::vector<Operand>& operands = statement.operands;
    if (operands.size() != 3) continue;
    const Statement* shift =
        statement.mnemonic.starts_with("add.s") ? defined_by(operands[2], "shr.u") : nullptr;
    const Statement* spread = shift == nullptr ? nullptr : defined_by(shift->operands[1], "shr.s");
    const bool corrects =
        takes_sign(spread) || (takes_sign(shift) && (is_same_register(shift->operands[1], operands[1]) ||
                                                     defined_by(shift->operands[1], "mul.hi.s") != nullptr));
    if (corrects) flags[index] = flags[shift - body.statements.data()] = true;
    if (takes_sign(spread)) flags[spread - body.statements.data()] = true;
    // A remainder goes on to round the sum down.
    if (const Statement* sum = defined_by(operands[1], "add.s");
        sum != nullptr && statement.mnemonic.starts_with("and"))
      flags[index] = flags[index] || corrections.contains(sum);
    if (corrects) corrections.insert(&statement);
    if (operands[0].kind == Kind::Register) definitions[operands[0].index] = index;
  }
}

/// A division by a constant is a product with its reciprocal, and a `bool` becomes a number by a selection.
void flag_made_up_constants(const Body& body, std::vector<bool>& flags) {
  constexpr int64_t kLeastReciprocal = 1 << 28;
  const auto size_of_constant = [&](const Operand& operand) {
    return operand.kind != Kind::Integer ? -1
                                         : std::abs(std::clamp<int64_t>(static_cast<int64_t>(operand.value),
                                                                        -kLeastReciprocal, kLeastReciprocal));
  };
  for (size_t index = 0; index + 1 < body.statements.size(); ++index) {
    const Mnemonic mnemonic(body.statements[index].mnemonic);
    const std::vector<Operand>& operands = body.statements[index].operands;
    if (operands.size() < 3) continue;
    const bool divides = mnemonic.is({"mul"}) && !mnemonic.one_of({"hi", "wide"}).empty() &&
                         size_of_constant(operands[2]) == kLeastReciprocal &&
                         body.statements[index + 1].mnemonic.starts_with("shr");
    if (divides ||
        (mnemonic.is({"selp"}) && size_of_constant(operands[1]) == 1 && size_of_constant(operands[2]) == 0))
      flags[index] = true;
  }
}

/// Triton's source names no thread, so all that picks bits from a thread's index is its layout. It also
/// clears the registers of a masked load that has no `other`.
void flag_tritons_code(const Body& body, std::vector<bool>& flags) {
  Registers from_index(body);
  const auto is_known = [&](const Operand& input) {
    return input.kind == Kind::Integer || input.name.starts_with("%tid") || from_index.has(input);
  };
  const std::span<const Statement> all = body.statements;
  for (size_t index = 0; index < all.size(); ++index) {
    const Mnemonic mnemonic(all[index].mnemonic);
    const std::span<const Operand> operands = all[index].operands;
    if (operands.size() < 2) continue;
    if (mnemonic.is({"mov"}) && operands[1].kind == Kind::Integer) {
      const auto next = std::ranges::find_if(
          all.subspan(index), [](const Statement& each) { return !each.mnemonic.starts_with("mov"); });
      if (operands[1].value == 0 && next != all.end() && next->mnemonic.starts_with("ld"))
        flags[index] = true;
    } else if (mnemonic.is({"mov", "and", "or", "xor", "shl", "shr", "bfe", "setp", "selp", "shfl"}) &&
               std::ranges::all_of(operands.subspan(1), is_known)) {
      from_index.add(operands[0]);
      flags[index] = true;
    }
  }
}

/// Under -G, a branch over the body of an `if` negates its condition.
void flag_branch_negations(const Body& body, std::vector<bool>& flags) {
  for (size_t index = 0; index + 1 < body.statements.size(); ++index) {
    if (body.statements[index].mnemonic == "not.pred" &&
        body.statements[index + 1].mnemonic.starts_with("bra"))
      flags[index] = true;
  }
}

/// The code of `exp`, `pow` and their kin has no lines of its own, and is known by its approximations. Plain
/// arithmetic on floats at the same place may be the user's argument, and so is kept.
void flag_math_functions(const Body& body, const std::vector<const Location*>& places,
                         std::vector<bool>& flags) {
  using Position = std::tuple<uint32_t, uint32_t, uint32_t>;
  constexpr size_t kFewestCoefficients = 6;
  const auto position_of = [&](size_t index) {
    return places[index] == nullptr
               ? Position()
               : Position(places[index]->file, places[index]->line, places[index]->column);
  };
  const auto is_constant = [](const Operand& operand) {
    return operand.kind == Kind::Float32 || operand.kind == Kind::Float64;
  };
  std::map<Position, std::set<uint64_t>> coefficients;
  std::set<Position> calls;
  for (size_t index = 0; index < body.statements.size(); ++index) {
    const Statement& statement = body.statements[index];
    std::set<uint64_t>& seen = coefficients[position_of(index)];
    bool approximates = Mnemonic(statement.mnemonic).is({"ex2", "lg2"});
    for (const Operand& operand : statement.operands) {
      if (is_constant(operand)) seen.insert(operand.value);
      approximates |= operand.name.starts_with("__internal_");
    }
    if (approximates || seen.size() >= kFewestCoefficients) calls.insert(position_of(index));
  }
  for (size_t index = 0; index < body.statements.size(); ++index) {
    const Statement& statement = body.statements[index];
    const Mnemonic mnemonic(statement.mnemonic);
    const bool is_plain = mnemonic.is({"add", "sub", "mul", "div"}) &&
                          is_float(mnemonic.type().value_or(Type::B32)) &&
                          std::ranges::none_of(statement.operands, is_constant);
    if (!is_plain && !mnemonic.is({"st", "atom", "red"}) && calls.contains(position_of(index)))
      flags[index] = true;
  }
}

}  // namespace

std::vector<bool> find_elections(const Body& body) {
  Registers thread_indices(body);
  std::vector<bool> flags;
  for (const Statement& statement : body.statements) {
    const Mnemonic mnemonic(statement.mnemonic);
    const std::vector<Operand>& operands = statement.operands;
    const bool takes_index =
        operands.size() > 1 && (thread_indices.has(operands[1]) || operands[1].name.starts_with("%tid") ||
                                operands[1].name == "%laneid");
    if (takes_index &&
        (mnemonic.is({"mov"}) || (mnemonic.is({"and"}) && operands.back().kind == Kind::Integer)))
      thread_indices.add(operands[0]);
    flags.push_back(takes_index && mnemonic.is({"setp"}) && operands.back().kind == Kind::Integer &&
                    operands.back().value == 0);
  }
  return flags;
}

std::vector<bool> find_compilers_code(const Module& unit, const Body& body,
                                      const std::vector<const Location*>& places) {
  std::vector<bool> flags(body.statements.size());
  flag_address_arithmetic(body, flags);
  flag_division_shortcuts(body, flags);
  flag_sign_corrections(body, flags);
  flag_made_up_constants(body, flags);
  flag_math_functions(body, places, flags);
  flag_branch_negations(body, flags);
  if (unit.is_tritons()) flag_tritons_code(body, flags);
  return flags;
}

}  // namespace warpfuzz::ptx
