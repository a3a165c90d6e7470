#pragma once

#include <string>
#include <string_view>

#include "cases/choice.hpp"

/// Literal data in a case file. A number is on its choice's line. A matrix follows that line in Matrix Market
/// form, with a bar before each of its lines.
namespace warpfuzz {

inline constexpr std::string_view kMatrixWord = "matrix";
inline constexpr std::string_view kNumberWord = "number";

/// What follows the choice's `=`, without the last line end.
std::string literal_text(const Choice& choice);

/// Throws a `Refusal` unless `text` is one number.
void parse_literal_number(std::string_view text, Choice& choice);

/// Gathers the lines of one matrix.
class MatrixLines {
 public:
  /// `line` is that of the choice.
  explicit MatrixLines(size_t line) : first_line_(line), last_line_(line) {}

  /// False if the line has no bar.
  bool add(std::string_view line, size_t number);
  /// Throws a `Refusal` with the file and line of a mistake.
  void finish(Choice& choice, const std::string& file_name) const;

 private:
  size_t first_line_;
  size_t last_line_;
  std::string text_;
};

}  // namespace warpfuzz
