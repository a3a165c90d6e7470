#include "ptx/declarations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

namespace warpfuzz::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 37;

uint64_t digits_value(Lexer& lexer, std::string_view digits, int base) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (error != std::errc() || end != digits.data() + digits.size()) lexer.fail("a number is malformed");
  return value;
}

Operand integer(uint64_t value) { return {.kind = Operand::Kind::Integer, .value = value}; }

Operand parse_literal(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return integer(32);
  std::string_view text = lexer.expect(Token::Kind::Number, "a number");
  const int prefix = text.size() > 2 && text[0] == '0' ? text[1] | 0x20 : 0;
  if (prefix == 'f' || prefix == 'd') {
    return {.kind = prefix == 'f' ? Operand::Kind::Float32 : Operand::Kind::Float64,
            .value = digits_value(lexer, text.substr(2), 16)};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
      lexer.fail("a number is malformed");
    }
    return {.kind = Operand::Kind::Float64, .value = std::bit_cast<uint64_t>(value)};
  }
  if (text.ends_with('U')) text.remove_suffix(1);
  if (prefix == 'x' || prefix == 'b')
    return integer(digits_value(lexer, text.substr(2), prefix == 'x' ? 16 : 2));
  return integer(digits_value(lexer, text, text[0] == '0' ? 8 : 10));
}

/// Zero if the next token is no binary operator.
int precedence(const Lexer& lexer) {
  if (!lexer.at(Token::Kind::Punctuation)) return 0;
  if (lexer.at("*") || lexer.at("/") || lexer.at("%")) return 6;
  if (lexer.at("+") || lexer.at("-")) return 5;
  if (lexer.at("<<") || lexer.at(">>")) return 4;
  if (lexer.at("&")) return 3;
  if (lexer.at("^")) return 2;
  return lexer.at("|") ? 1 : 0;
}

uint64_t apply(Lexer& lexer, char operation, uint64_t left, uint64_t right) {
  switch (operation) {
    case '*': return left * right;
    case '+': return left + right;
    case '-': return left - right;
    case '<': return left << (right & 63);
    case '>': return static_cast<uint64_t>(static_cast<int64_t>(left) >> (right & 63));
    case '&': return left & right;
    case '^': return left ^ right;
    case '|': return left | right;
    default: break;
  }
  if (right == 0) lexer.fail("a constant is divided by zero");
  if (operation == '%') return left % right;
  return static_cast<uint64_t>(__int128_t{static_cast<int64_t>(left)} / static_cast<int64_t>(right));
}

Operand parse_expression(Lexer& lexer, int least_precedence, int depth);

Operand negated(Operand constant) {
  const uint64_t sign = uint64_t{1} << (constant.kind == Operand::Kind::Float32 ? 31 : 63);
  constant.value = constant.kind == Operand::Kind::Integer ? 0 - constant.value : constant.value ^ sign;
  return constant;
}

Operand parse_unary(Lexer& lexer, int depth) {
  if (depth > kMaxNesting) lexer.fail("an expression is nested too deeply");
  if (lexer.accept("-")) return negated(parse_unary(lexer, depth + 1));
  if (lexer.accept("+")) return parse_unary(lexer, depth + 1);
  if (lexer.accept("~")) return integer(~parse_unary(lexer, depth + 1).value);
  if (!lexer.accept("(")) return parse_literal(lexer);
  Operand inner = parse_expression(lexer, 1, depth + 1);
  lexer.expect(")");
  return inner;
}

Operand parse_expression(Lexer& lexer, int least_precedence, int depth) {
  Operand left = parse_unary(lexer, depth);
  for (int level = precedence(lexer); level >= least_precedence; level = precedence(lexer)) {
    const char operation = lexer.take().text[0];
    const Operand right = parse_expression(lexer, level + 1, depth + 1);
    if (left.kind != Operand::Kind::Integer || right.kind != Operand::Kind::Integer) {
      lexer.fail("arithmetic on floating-point constants is not supported");
    }
    left.value = apply(lexer, operation, left.value, right.value);
  }
  return left;
}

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
  if (depth > kMaxNesting) lexer.fail("an initial value is nested too deeply");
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
  while (lexer.accept("[")) {
    const uint64_t length = lexer.at("]") ? 0 : parse_integer(lexer);
    if (__builtin_mul_overflow(variable.size, length, &variable.size) || variable.size > kMaxVariableBytes) {
      lexer.fail(fmt::format("'{}' is larger than any device", variable.name));
    }
    lexer.expect("]");
  }
  if (lexer.accept("=")) parse_initial_value(lexer, element.type, variable, 0);
  variable.size = std::max<uint64_t>(variable.size, variable.initial.size());
  return variable;
}

}  // namespace

Operand parse_constant(Lexer& lexer) { return parse_expression(lexer, 1, 0); }

uint64_t parse_integer(Lexer& lexer) {
  const Operand constant = parse_constant(lexer);
  if (constant.kind != Operand::Kind::Integer) lexer.fail("expected an integer");
  return constant.value;
}

uint32_t parse_count(Lexer& lexer) { return static_cast<uint32_t>(parse_literal(lexer).value); }

uint64_t parse_offset(Lexer& lexer) { return lexer.at("+") || lexer.at("-") ? parse_integer(lexer) : 0; }

uint64_t constant_bits(const Operand& constant, Type type) {
  if (constant.kind == Operand::Kind::Float64 && size_of(type) == 4) {
    return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(constant.value)));
  }
  if (constant.kind == Operand::Kind::Float32 && type == Type::F64) {
    return std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(constant.value))});
  }
  return constant.value;
}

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
