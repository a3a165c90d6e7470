#include "cases/literals/text.hpp"

#include <fmt/core.h>

#include "cases/literals/held_literal.hpp"
#include "formats/formats.hpp"
#include "formats/text_lines.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

std::string literal_text(const Choice& choice) {
  const std::string content = write_literal_as_text(literal_of(choice));
  if (literal_of(choice).kind == Literal::Kind::Numbers)
    return fmt::format("{} {}", kNumberWord, trim(content));
  const std::string margin = "\n" + std::string(2 * (size_t{choice.depth} + 1), ' ') + "| ";
  std::string text(kMatrixWord);
  for (const std::string_view line : split_lines(content)) text.append(margin).append(line);
  return text;
}

void parse_literal_number(std::string_view text, Choice& choice) {
  choice.type = ChoiceType::Literal;
  try {
    set_literal(choice, read_operands(text, ""));
    if (literal_of(choice).numbers.size() == 1) return;
    // NOLINTNEXTLINE(bugprone-empty-catch): its place is wrong, and the caller knows better.
  } catch (const Refusal&) {
  }
  throw Refusal(fmt::format("{} is not one unsigned number", in_quotes(text)));
}

bool MatrixLines::add(std::string_view line, size_t number) {
  if (!line.starts_with('|')) return false;
  text_.append(number - last_line_, '\n').append(line.substr(1));
  last_line_ = number;
  return true;
}

void MatrixLines::finish(Choice& choice, const std::string& file_name) const {
  choice.type = ChoiceType::Literal;
  set_literal(choice, read_matrix_market(text_, file_name, first_line_));
}

}  // namespace warpfuzz
