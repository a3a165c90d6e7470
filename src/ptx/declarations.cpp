#include "ptx/declarations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "ptx/constants.hpp"

namespace warpfuzz::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 37;

Relocation parse_address(Lexer& lexer) {
  const bool generic = lexer.accept("generic");
  if (generic) lexer.expect("(");
  Relocation relocation{.symbol = lexer.expect(Token::Kind::Word, "a name")};
  if (generic) lexer.expect(")");
  relocation.addend = static_cast<int64_t>(parse_offset(lexer));
  return relocation;
}

void parse_initial_element(Lexer& lexer, Type type, Variable& variable) {
  const uint64_t offset = variable.initial.size();
  const uint32_t size = size_of(type);
  variable.initial.resize(offset + size);
  std::optional<Relocation> relocation;
  if (lexer.at(Token::Kind::Word)) {
    relocation = parse_address(lexer);
  } else if (const uint64_t bits = constant_bits(parse_constant(lexer), type); lexer.accept("(")) {
    relocation = parse_address(lexer);
    relocation->shift = std::countr_zero(bits) & 63;
    lexer.expect(")");
  } else {
    std::memcpy(&variable.initial[offset], &bits, std::min<size_t>(size, sizeof bits));
  }
  if (!relocation) return;
  relocation->offset = offset;
  relocation->size = std::min(size, 8U);
  variable.relocations.push_back(*relocation);
}

void parse_initial_value(Lexer& lexer, Type type, Variable& variable, int depth) {
  lexer.limit_nesting(depth, "an initial value");
  if (!lexer.accept("{")) return parse_initial_element(lexer, type, variable);
  while (!lexer.accept("}")) {
    parse_initial_value(lexer, type, variable, depth + 1);
    if (!lexer.at("}")) lexer.expect(",");
  }
}

struct ElementType {
  Type type = Type::B64;  ///< Also stands for the opaque texture and surface handles.
  uint32_t count = 1;
  uint32_t alignment = 0;
};

ElementType parse_element_type(Lexer& lexer) {
  ElementType element;
  bool describes_pointee = false;
  while (lexer.at(Token::Kind::Directive)) {
    const std::string_view name = lexer.take().text.substr(1);
    if (const auto type = type_named(name)) element.type = *type;
    if (name == "v2" || name == "v4") element.count = name[1] - '0';
    if (name == "attribute") lexer.skip_past(")");
    describes_pointee |= name == "ptr";
    if (name != "align") continue;
    const uint32_t alignment = parse_count(lexer);
    if (!std::has_single_bit(alignment)) lexer.fail("an alignment is not a power of two");
    if (!describes_pointee) element.alignment = alignment;
  }
  if (element.type == Type::Pred) lexer.fail("a predicate cannot be in memory");
  return element;
}

Variable parse_declarator(Lexer& lexer, const ElementType& element) {
  const uint32_t element_bytes = size_of(element.type) * element.count;
  Variable variable{.name = lexer.expect(Token::Kind::Word, "a variable's name"),
                    .size = element_bytes,
                    .alignment = std::max(element.alignment, element_bytes)};
  if (element.count == 1 && !lexer.at("[")) variable.scalar_type = element.type;
  while (lexer.accept("[")) {
    const uint64_t length = lexer.at("]") ? 0 : parse_integer(lexer);
    if (__builtin_mul_overflow(variable.size, length, &variable.size) || variable.size > kMaxVariableBytes) {
      lexer.fail(fmt::format("'{}' is over the limit of {} GiB for a variable", variable.name,
                             kMaxVariableBytes >> 30));
    }
    lexer.expect("]");
  }
  if (lexer.accept("=")) parse_initial_value(lexer, element.type, variable, 0);
  variable.size = std::max<uint64_t>(variable.size, variable.initial.size());
  return variable;
}

}  // namespace

std::vector<Variable> parse_variables(Lexer& lexer, Linkage linkage, bool single) {
  const auto space =
      lexer.at(Token::Kind::Directive) ? space_named(lexer.peek().text.substr(1)) : std::nullopt;
  if (!space) lexer.fail_expected("a state space");
  lexer.take();
  const ElementType element = parse_element_type(lexer);
  std::vector<Variable> variables;
  do {
    variables.push_back(parse_declarator(lexer, element));
    variables.back().space = *space;
    variables.back().linkage = linkage;
  } while (!single && lexer.accept(","));
  return variables;
}

}  // namespace warpfuzz::ptx
