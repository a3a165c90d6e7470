#include <charconv>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "ptx/declarations.hpp"
#include "ptx/parser.hpp"

namespace warpfuzz::ptx {
namespace {

using Kind = Operand::Kind;

/// What one pair of braces declares. Inline assembly reuses names freely in nested scopes.
struct Scope {
  struct RegisterRange {
    Type type;
    uint32_t count;
  };

  uint32_t parent = kNone;
  std::unordered_map<std::string_view, Operand> names;
  std::unordered_map<std::string_view, Type> registers;
  std::unordered_map<std::string_view, RegisterRange> register_ranges;  ///< `%r<20>` declares %r0 to %r19.

  std::optional<Type> register_type(std::string_view name) const {
    if (const auto found = registers.find(name); found != registers.end()) return found->second;
    for (size_t split = name.find_last_not_of("0123456789") + 1; split < name.size(); ++split) {
      const auto range = register_ranges.find(name.substr(0, split));
      uint32_t number = kNone;
      std::from_chars(name.data() + split, name.data() + name.size(), number);
      if (range != register_ranges.end() && number < range->second.count) return range->second.type;
    }
    return std::nullopt;
  }
};

class BodyParser {
 public:
  explicit BodyParser(const Function& function) : lexer_(function.body_text, function.body_line), scopes_(1) {
    for (const Variable& result : function.results) declare(result);
    for (const Variable& parameter : function.parameters) declare(parameter);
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
    return std::move(body_);
  }

 private:
  using Position = std::tuple<uint32_t, uint32_t, uint32_t>;

  struct BranchList {
    uint32_t label;
    uint32_t scope;
    std::vector<Operand> targets;
  };

  void parse_item() {
    if (lexer_.accept("{")) {
      if (++depth_ > kMaxNesting) lexer_.fail("scopes are nested too deeply");
      scopes_.push_back({.parent = scope_});
      scope_ = scopes_.size() - 1;
    } else if (depth_ > 0 && lexer_.accept("}")) {
      --depth_;
      scope_ = scopes_[scope_].parent;
    } else if (lexer_.at(Token::Kind::Directive)) {
      parse_directive();
    } else if (!lexer_.accept(";")) {
      parse_label_or_statement();
    }
  }

  void parse_directive() {
    if (lexer_.accept(".loc")) return parse_location();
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
    scopes_[scope_].names[variable.name] = {.kind = Kind::Variable,
                                            .index = static_cast<uint32_t>(body_.variables.size())};
    body_.variables.push_back(variable);
  }

  /// Registers of a type that we do not know stay undeclared, so only instructions that use them are refused.
  void parse_registers() {
    const auto type = type_named(lexer_.expect(Token::Kind::Directive, "a type").substr(1));
    if (!type) return lexer_.skip_past(";");
    do {
      const std::string_view name = lexer_.expect(Token::Kind::Word, "a register's name");
      if (lexer_.accept("<")) {
        scopes_[scope_].register_ranges[name] = {*type, parse_count(lexer_)};
        lexer_.expect(">");
      } else {
        scopes_[scope_].registers[name] = *type;
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  Position parse_position() {
    return Position{parse_count(lexer_), parse_count(lexer_), parse_count(lexer_)};
  }

  uint32_t add_location(const Position& position, Location location) {
    std::tie(location.file, location.line, std::ignore) = position;
    body_.locations.push_back(location);
    return latest_at_[position] = body_.locations.size() - 1;
  }

  /// Within an inlined loop, nvcc may leave out where a line was inlined. The function's own code can share a
  /// line with a lambda, so in its file the column must agree too.
  Location inlined_before(const Position& position) const {
    const auto [file, line, column] = position;
    const bool is_own_file = body_.locations.empty() || body_.locations.front().file == file;
    const auto end = latest_at_.upper_bound({file, line, is_own_file ? column : kNone});
    uint32_t latest = kNone;
    for (auto at = latest_at_.lower_bound({file, line, is_own_file ? column : 0}); at != end; ++at)
      latest = latest == kNone ? at->second : std::max(latest, at->second);
    return latest == kNone || line == 0 ? Location{} : body_.locations[latest];
  }

  void parse_location() {
    const Position position = parse_position();
    Location location;
    while (lexer_.accept(",")) {
      if (lexer_.accept("function_name")) {
        location.function_label = lexer_.take().text;
        location.function_offset = parse_offset(lexer_);
        continue;
      }
      lexer_.expect("inlined_at");
      const Position caller = parse_position();
      const auto known = latest_at_.find(caller);
      location.inlined_at = known != latest_at_.end() ? known->second : add_location(caller, {});
    }
    const uint32_t added =
        add_location(position, location.inlined_at == kNone ? inlined_before(position) : location);
    // Line 0 marks code that the compiler made up or moved; the line before it is the better guess.
    if (std::get<1>(position) != 0) location_ = added;
  }

  void parse_branch_targets() {
    if (body_.labels.empty()) lexer_.fail("a list of branch targets has no label");
    branch_lists_.push_back({static_cast<uint32_t>(body_.labels.size() - 1), scope_, parse_operands(";", 0)});
  }

  void parse_label_or_statement() {
    Statement statement{.location = location_, .ptx_line = lexer_.peek().line};
    if (lexer_.accept("@")) statement.guard = parse_name();
    statement.mnemonic = lexer_.expect(Token::Kind::Word, "an instruction");
    if (lexer_.accept(":")) {
      scopes_[scope_].names[statement.mnemonic] = {.kind = Kind::Label,
                                                   .index = static_cast<uint32_t>(body_.labels.size())};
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
    statement_scopes_.push_back(scope_);
    body_.statements.push_back(std::move(statement));
  }

  std::vector<Operand> parse_operands(std::string_view closer, int depth) {
    if (depth > kMaxNesting) lexer_.fail("operands are nested too deeply");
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

  const Operand* find(std::string_view name, uint32_t innermost) {
    for (uint32_t index = innermost; index != kNone; index = scopes_[index].parent) {
      Scope& scope = scopes_[index];
      if (const auto found = scope.names.find(name); found != scope.names.end()) return &found->second;
      if (const auto type = scope.register_type(name)) {
        body_.registers.push_back(*type);
        return &(scope.names[name] = {.kind = Kind::Register,
                                      .index = static_cast<uint32_t>(body_.registers.size() - 1)});
      }
    }
    return nullptr;
  }

  void resolve(Operand& operand, uint32_t scope) {
    for (Operand& element : operand.elements) resolve(element, scope);
    if (operand.kind != Kind::Symbol) return;
    const size_t dot = operand.name.find('.');
    const Operand* found = find(operand.name.substr(0, dot), scope);
    if (found == nullptr) return;
    operand.kind = found->kind;
    operand.index = found->index;
    operand.name = dot == std::string_view::npos ? std::string_view() : operand.name.substr(dot + 1);
  }

  void resolve(BranchList& list) {
    for (Operand& target : list.targets) {
      resolve(target, list.scope);
      if (target.kind != Kind::Label)
        lexer_.fail("a list of branch targets holds something other than a label");
      body_.labels[list.label].branch_targets.push_back(target.index);
    }
  }

  Lexer lexer_;
  Body body_;
  std::vector<Scope> scopes_;
  std::vector<uint32_t> statement_scopes_;
  std::vector<BranchList> branch_lists_;
  std::map<Position, uint32_t> latest_at_;
  uint32_t scope_ = 0;
  int depth_ = 0;
  uint32_t location_ = kNone;
  uint32_t used_bytes_ = ~0U;
};

}  // namespace

Body parse_body(const Function& function) { return BodyParser(function).parse(); }

}  // namespace warpfuzz::ptx
