#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpfuzz::ptx {

struct Token {
  enum class Kind : uint8_t {
    End,
    Word,       ///< A name or a mnemonic, inner dots included.
    Directive,  ///< Its text includes the leading dot.
    Number,
    String,  ///< Its text leaves out the quotes.
    Punctuation,
  };

  Kind kind = Kind::End;
  std::string_view text;
  uint32_t line = 0;
};

/// Splits PTX into tokens, with one token of lookahead.
class Lexer {
 public:
  explicit Lexer(std::string_view text, uint32_t first_line = 1);

  const Token& peek() const { return next_; }
  bool at(Token::Kind kind) const { return next_.kind == kind; }
  bool at(std::string_view text) const { return next_.text == text && !at(Token::Kind::String); }
  Token take();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  std::string_view expect(Token::Kind kind, std::string_view what);

  /// Takes `{ ... }` without splitting it into tokens, and returns what is between the braces.
  std::string_view take_block();
  /// Takes the tokens up to and including `text`.
  void skip_past(std::string_view text);

  /// Refuses `what` if it lies within too many brackets or scopes, which bounds the parsers' recursion.
  void limit_nesting(int depth, std::string_view what) const;

  [[noreturn]] void fail(const std::string& problem) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

 private:
  char character(size_t ahead = 0) const {
    return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
  }
  bool skip_comment();
  void skip_blanks();
  void skip_string();
  void skip_word();
  void skip_number();
  void advance();

  std::string_view text_;
  size_t position_ = 0;
  uint32_t line_;
  Token next_;
};

}  // namespace warpfuzz::ptx
