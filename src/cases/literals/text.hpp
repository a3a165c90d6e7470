#pragma once

#include <string>
#include <string_view>

#include "cases/choice.hpp"

/// Literal data in a case file. A number is on its choice's line. A matrix follows that line in Matrix Market
/// form, with a bar before each of its lines.
namespace warpfuzz {

inline constexpr std::string_view kMatrixWord = "matrix";
inline constexpr std::string_view kNumberWord = "number";

/// Returns what follows the `=` on the choice's line, without a final line end.
std::string literal_text(const Choice& choice);

/// Throws a `Refusal` unless `text` is one number.
void parse_literal_number(std::string_view text, Choice& choice);

/// Gathers the lines of one matrix.
class MatrixLines {
 public:
  /// `line` is the number of the line that holds the matrix's choice.
  explicit MatrixLines(size_t line) : first_line_(line), last_line_(line) {}

  /// Adds a line of the matrix. Returns false if the line does not start with a bar, and so is not one.
  bool add(std::string_view line, size_t number);
  /// Throws a `Refusal` with the file and line of a mistake.
  void finish(Choice& choice, const std::string& file_name) const;

 private:
  size_t first_line_;
  size_t last_line_;
  std::string text_;
};

}  // namespace warpfuzz
