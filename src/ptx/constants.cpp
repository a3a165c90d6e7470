#include "ptx/constants.hpp"

#include <bit>
#include <charconv>

namespace warpfuzz::ptx {
namespace {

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

/// Returns the precedence of the next token, or zero if it is no binary operator.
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
  lexer.limit_nesting(depth, "an expression");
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

}  // namespace warpfuzz::ptx
