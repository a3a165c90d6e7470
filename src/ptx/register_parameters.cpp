#include "ptx/register_parameters.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace warpfuzz::ptx {
namespace {

class Lowering {
 public:
  explicit Lowering(Body& body) : body_(body) {}

  /// Adds a load or store between a `.param` variable and a register or constant, at the place of `at`.
  void move(const Statement& at, size_t variable, const Operand& value, bool loads) {
    constexpr std::array<std::string_view, 4> kLoads = {"ld.param.b8", "ld.param.b16", "ld.param.b32",
                                                        "ld.param.b64"};
    constexpr std::array<std::string_view, 4> kStores = {"st.param.b8", "st.param.b16", "st.param.b32",
                                                         "st.param.b64"};
    const Operand address = {
        .kind = Operand::Kind::Address,
        .elements = {{.kind = Operand::Kind::Variable, .index = static_cast<uint32_t>(variable)}}};
    body_.statements.push_back(
        {(loads ? kLoads : kStores).at(std::countr_zero(body_.variables[variable].size)), at.guard,
         loads ? std::vector{value, address} : std::vector{address, value}, at.location, at.ptx_line});
  }

  void add_call(Statement call) {
    std::vector<std::pair<size_t, Operand>> results;
    for (Operand& list : call.operands) {
      for (Operand& value : list.elements) {
        const uint32_t size = size_of_value(value);
        if (size == 0 || size > sizeof(uint64_t)) continue;
        const size_t variable = body_.variables.size();
        body_.variables.push_back({.space = Space::Param, .size = size, .alignment = size});
        const Operand given =
            std::exchange(value, {.kind = Operand::Kind::Variable, .index = static_cast<uint32_t>(variable)});
        &list == call.operands.data() ? void(results.emplace_back(variable, given))
                                      : move(call, variable, given, false);
      }
    }
    body_.statements.push_back(call);
    for (const auto& [variable, value] : results) move(call, variable, value, true);
  }

 private:
  /// It is zero for what need not or cannot be moved. A callee takes as much of a constant as it declares.
  uint32_t size_of_value(const Operand& value) const {
    if (value.kind == Operand::Kind::Register) return size_of(body_.registers[value.index]);
    if (value.kind == Operand::Kind::Float32) return sizeof(float);
    return value.kind == Operand::Kind::Integer || value.kind == Operand::Kind::Float64 ? sizeof(uint64_t)
                                                                                        : 0;
  }

  Body& body_;
};

bool has_opcode(const Statement& statement, std::string_view opcode) {
  return statement.mnemonic.substr(0, statement.mnemonic.find_first_of(". \t\r\n")) == opcode;
}

}  // namespace

Variable parse_register_parameter(Lexer& lexer) {
  const std::optional<Type> type = type_named(lexer.expect(Token::Kind::Directive, "a type").substr(1));
  const uint32_t size = type ? size_of(*type) : 0;
  if (size == 0 || size > sizeof(uint64_t)) lexer.fail("a .reg parameter is no number of up to 64 bits");
  return {.name = lexer.expect(Token::Kind::Word, "a register's name"),
          .space = Space::Param,
          .size = size,
          .alignment = size,
          .register_type = type};
}

void lower_register_parameters(Body& body, size_t result_count, const std::vector<Operand>& registers) {
  std::vector<Statement> written = std::exchange(body.statements, {});
  body.statements.reserve(written.size());
  Lowering lowering(body);
  const auto move_signature = [&](const Statement& at, size_t begin, size_t end, bool loads) {
    for (size_t i = begin; i < end; ++i) {
      if (registers[i].kind == Operand::Kind::Register) lowering.move(at, i, registers[i], loads);
    }
  };
  move_signature({}, result_count, registers.size(), true);
  std::vector<uint32_t> new_index;
  for (Statement& statement : written) {
    new_index.push_back(body.statements.size());
    if (has_opcode(statement, "ret")) move_signature(statement, 0, result_count, false);
    has_opcode(statement, "call") ? lowering.add_call(std::move(statement))
                                  : body.statements.push_back(std::move(statement));
  }
  new_index.push_back(body.statements.size());
  move_signature({}, 0, result_count, false);
  for (Label& label : body.labels) label.statement = new_index.at(label.statement);
}

}  // namespace warpfuzz::ptx
