#include <utility>

#include "ptx/constants.hpp"
#include "ptx/declarations.hpp"
#include "ptx/locations.hpp"
#include "ptx/parser.hpp"
#include "ptx/register_parameters.hpp"
#include "ptx/scopes.hpp"

namespace warpfuzz::ptx {
namespace {

using Kind = Operand::Kind;

class BodyParser {
 public:
  explicit BodyParser(const Function& function)
      : lexer_(function.body_text, function.body_line), result_count_(function.results.size()) {
    for (const Variable& result : function.results) declare_in_signature(result);
    for (const Variable& parameter : function.parameters) declare_in_signature(parameter);
  }

  Body parse() && {
    while (!lexer_.at(Token::Kind::End)) parse_item();
    // Labels may be used before they are defined, so names are resolved last.
    for (size_t i = 0; i < body_.statements.size(); ++i) {
      Statement& statement = body_.statements[i];
      if (statement.guard) resolve(*statement.guard, statement_scopes_[i]);
      for (Operand& operand : statement.operands) resolve(operand, statement_scopes_[i]);
    }
    for (BranchList& list : branch_lists_) resolve(list);
    lower_register_parameters(body_, result_count_, signature_);
    body_.locations = std::move(locations_).take();
    return std::move(body_);
  }

 private:
  struct BranchList {
    uint32_t label;
    uint32_t scope;
    std::vector<Operand> targets;
  };

  void parse_item() {
    if (lexer_.accept("{")) {
      lexer_.limit_nesting(++depth_, "a scope");
      scopes_.open();
    } else if (depth_ > 0 && lexer_.accept("}")) {
      --depth_;
      scopes_.close();
    } else if (lexer_.at(Token::Kind::Directive)) {
      parse_directive();
    } else if (!lexer_.accept(";")) {
      parse_label_or_statement();
    }
  }

  void parse_directive() {
    if (lexer_.accept(".loc")) return locations_.parse(lexer_);
    if (lexer_.accept(".reg")) return parse_registers();
    if (lexer_.accept(".branchtargets")) return parse_branch_targets();
    if (lexer_.accept(".pragma")) return parse_pragma();
    if (lexer_.at(".callprototype") || lexer_.at(".calltargets")) return lexer_.skip_past(";");
    for (const Variable& variable : parse_variables(lexer_, Linkage::Internal)) declare(variable);
    lexer_.expect(";");
  }

  void parse_pragma() {
    Lexer text(lexer_.expect(Token::Kind::String, "a string"), lexer_.peek().line);
    if (text.accept("used_bytes_mask")) used_bytes_ = parse_count(text);
    lexer_.skip_past(";");
  }

  void declare(const Variable& variable) {
    scopes_.declare(variable.name, Kind::Variable, body_.variables.size());
    body_.variables.push_back(variable);
  }

  void declare_in_signature(const Variable& variable) {
    Operand& operand = signature_.emplace_back();
    if (!variable.register_type) return declare(variable);
    body_.variables.push_back(variable);
    scopes_.declare_register(variable.name, {*variable.register_type});
    operand = {.kind = Kind::Symbol, .name = variable.name};
    resolve(operand, scopes_.current());
  }

  /// Registers of a type that we do not know stay undeclared, so only instructions that use them are refused.
  void parse_registers() {
    const uint32_t elements = lexer_.accept(".v2") ? 2 : lexer_.accept(".v4") ? 4 : 1;
    const auto type = type_named(lexer_.expect(Token::Kind::Directive, "a type").substr(1));
    if (!type) return lexer_.skip_past(";");
    do {
      const std::string_view name = lexer_.expect(Token::Kind::Word, "a register's name");
      if (lexer_.accept("<")) {
        scopes_.declare_registers(name, {*type, elements}, parse_count(lexer_));
        lexer_.expect(">");
      } else {
        scopes_.declare_register(name, {*type, elements});
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  void parse_branch_targets() {
    if (body_.labels.empty()) lexer_.fail("a list of branch targets has no label");
    branch_lists_.push_back(
        {static_cast<uint32_t>(body_.labels.size() - 1), scopes_.current(), parse_operands(";", 0)});
  }

  void parse_label_or_statement() {
    Statement statement{.location = locations_.current(), .ptx_line = lexer_.peek().line};
    if (lexer_.accept("@")) statement.guard = parse_name();
    statement.mnemonic = lexer_.expect(Token::Kind::Word, "an instruction");
    if (lexer_.accept(":")) {
      scopes_.declare(statement.mnemonic, Kind::Label, body_.labels.size());
      body_.labels.push_back({.statement = static_cast<uint32_t>(body_.statements.size())});
      return;
    }
    // Modifiers may stand apart from the opcode.
    while (lexer_.at(Token::Kind::Directive)) {
      const std::string_view modifier = lexer_.take().text;
      statement.mnemonic = std::string_view(statement.mnemonic.begin(), modifier.end());
    }
    statement.operands = parse_operands(";", 0);
    statement.used_bytes = std::exchange(used_bytes_, ~0U);
    statement_scopes_.push_back(scopes_.current());
    body_.statements.push_back(std::move(statement));
  }

  std::vector<Operand> parse_operands(std::string_view closer, int depth) {
    lexer_.limit_nesting(depth, "an operand");
    std::vector<Operand> operands;
    while (!lexer_.accept(closer)) {
      if (!operands.empty()) lexer_.expect(",");
      operands.push_back(parse_operand(depth));
      if (!lexer_.accept("|")) continue;
      operands.back() = {.kind = Kind::Pair, .elements = {operands.back(), parse_name()}};
    }
    return operands;
  }

  Operand parse_operand(int depth) {
    if (lexer_.accept("{")) return {.kind = Kind::List, .elements = parse_operands("}", depth + 1)};
    if (lexer_.accept("[")) return parse_address(depth);
    // Only `vmad` negates a register. As a symbol that nothing defines, it is refused where it is reached.
    if (lexer_.at("-") && starts_name(after_next()))
      return {.kind = Kind::Symbol, .name = lexer_.take().text, .elements = {parse_name()}};
    if (starts_argument_list()) {
      lexer_.take();
      return {.kind = Kind::List, .elements = parse_operands(")", depth + 1)};
    }
    return starts_name(lexer_) ? parse_name() : parse_constant(lexer_);
  }

  static bool starts_name(const Lexer& lexer) {
    return lexer.at("!") || (lexer.at(Token::Kind::Word) && !lexer.at("WARP_SZ"));
  }

  Lexer after_next() const {
    Lexer ahead = lexer_;
    ahead.take();
    return ahead;
  }

  bool starts_argument_list() const {
    return lexer_.at("(") && (after_next().at(")") || starts_name(after_next()));
  }

  Operand parse_address(int depth) {
    Operand address{.kind = Kind::Address, .elements = parse_operands("]", depth + 1)};
    if (address.elements.empty()) lexer_.fail("an address is empty");
    address.value = std::exchange(address.elements[0].value, 0);
    return address;
  }

  Operand parse_name() {
    Operand name{.kind = Kind::Symbol, .negated = lexer_.accept("!")};
    name.name = lexer_.expect(Token::Kind::Word, "a name");
    name.value = parse_offset(lexer_);
    if (name.name == "_") name.kind = Kind::Sink;
    return name;
  }

  void resolve(Operand& operand, uint32_t scope) { scopes_.resolve(operand, scope, body_.registers); }

  void resolve(BranchList& list) {
    for (Operand& target : list.targets) {
      resolve(target, list.scope);
      if (target.kind != Kind::Label)
        lexer_.fail("a list of branch targets holds something other than a label");
      body_.labels[list.label].branch_targets.push_back(target.index);
    }
  }

  Lexer lexer_;
  size_t result_count_;
  std::vector<Operand> signature_;
  Body body_;
  Scopes scopes_;
  Locations locations_;
  std::vector<uint32_t> statement_scopes_;
  std::vector<BranchList> branch_lists_;
  int depth_ = 0;
  uint32_t used_bytes_ = ~0U;
};

}  // namespace

Body parse_body(const Function& function) { return BodyParser(function).parse(); }

}  // namespace warpfuzz::ptx
