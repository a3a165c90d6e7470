#include "ptx/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"

namespace warpfuzz::ptx {
namespace {

constexpr int kMaxNesting = 200;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$'; }
bool continues_name(char c) { return starts_name(c) || is_digit(c); }

}  // namespace

Lexer::Lexer(std::string_view text, uint32_t first_line) : text_(text), line_(first_line) { advance(); }

Token Lexer::take() {
  if (at(Token::Kind::End)) fail("the text ends too early");
  const Token taken = next_;
  advance();
  return taken;
}

bool Lexer::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

void Lexer::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("'{}'", text));
}

std::string_view Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) fail_expected(what);
  return take().text;
}

std::string_view Lexer::take_block() {
  if (!at("{")) fail_expected("'{'");
  const size_t begin = position_;
  for (size_t depth = 1; depth != 0;) {
    if (position_ >= text_.size()) fail("this '{' is never closed");
    const char c = text_[position_];
    if (c == '/' && skip_comment()) continue;
    if (c == '"') {
      skip_string();
      continue;
    }
    line_ += c == '\n' ? 1 : 0;
    depth += c == '{' ? 1 : 0;
    depth -= c == '}' ? 1 : 0;
    ++position_;
  }
  const std::string_view inside = text_.substr(begin, position_ - 1 - begin);
  advance();
  return inside;
}

void Lexer::skip_past(std::string_view text) {
  while (!accept(text)) take();
}

void Lexer::limit_nesting(int depth, std::string_view what) const {
  if (depth > kMaxNesting) fail(fmt::format("{} is nested deeper than the limit of {}", what, kMaxNesting));
}

void Lexer::fail(const std::string& problem) const {
  throw Refusal(fmt::format("cannot read the PTX at line {}: {}", next_.line, problem));
}

void Lexer::fail_expected(std::string_view what) const {
  fail(at(Token::Kind::End) ? fmt::format("expected {} before the end", what)
                            : fmt::format("expected {}, not '{:.40}'", what, next_.text));
}

bool Lexer::skip_comment() {
  if (character() != '/' || (character(1) != '/' && character(1) != '*')) return false;
  const bool to_line_end = character(1) == '/';
  const size_t found = text_.find(to_line_end ? "\n" : "*/", position_ + 2);
  const size_t end = found == std::string_view::npos ? text_.size() : found + (to_line_end ? 0 : 2);
  line_ += static_cast<uint32_t>(std::ranges::count(text_.substr(position_, end - position_), '\n'));
  position_ = end;
  return true;
}

void Lexer::skip_blanks() {
  for (;;) {
    const char c = character();
    if (c == ' ' || c == '\t' || c == '\r' || c == '\n') {
      line_ += c == '\n' ? 1 : 0;
      ++position_;
    } else if (!skip_comment()) {
      return;
    }
  }
}

void Lexer::skip_string() {
  for (++position_; character() != '"'; position_ += character() == '\\' ? 2 : 1) {
    if (position_ >= text_.size()) fail("a string is never closed");
  }
  ++position_;
}

void Lexer::skip_word() {
  for (++position_;;) {
    if (continues_name(character()) || (character() == '.' && continues_name(character(1)))) {
      ++position_;
    } else if (character() == ':' && character(1) == ':') {
      position_ += 2;
    } else {
      return;
    }
  }
}

void Lexer::skip_number() {
  const bool decimal = !starts_name(character(1)) || character(1) == 'e' || character(1) == 'E';
  while (continues_name(character()) || character() == '.') {
    const bool exponent = decimal && (character() == 'e' || character() == 'E');
    position_ += exponent && (character(1) == '-' || character(1) == '+') ? 2 : 1;
  }
}

void Lexer::advance() {
  skip_blanks();
  const size_t begin = position_;
  const char c = character();
  next_ = {Token::Kind::Punctuation, {}, line_};
  if (position_ >= text_.size()) {
    next_.kind = Token::Kind::End;
  } else if (starts_name(c) || (c == '%' && continues_name(character(1)))) {
    next_.kind = Token::Kind::Word;
    skip_word();
  } else if (c == '.' && starts_name(character(1))) {
    next_.kind = Token::Kind::Directive;
    for (++position_; continues_name(character());) ++position_;
  } else if (is_digit(c)) {
    next_.kind = Token::Kind::Number;
    skip_number();
  } else if (c == '"') {
    skip_string();
    next_ = {Token::Kind::String, text_.substr(begin + 1, position_ - begin - 2), line_};
    return;
  } else {
    position_ += (c == '<' || c == '>') && character(1) == c ? 2 : 1;
  }
  next_.text = text_.substr(begin, position_ - begin);
}

}  // namespace warpfuzz::ptx
