#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "formats/formats.hpp"
#include "formats/text_lines.hpp"

namespace warpfuzz {
namespace {

using Number = std::vector<uint32_t>;

constexpr std::string_view kDecimalDigits = "0123456789";
constexpr std::string_view kHexDigits = "0123456789abcdef";
/// Digits need a limit, since reading decimal ones takes time quadratic in their number.
constexpr size_t kMaxDigits = 100'000;
constexpr size_t kMaxNumbers = size_t{1} << 20;

/// `digits` are valid in `base`, which is 10 or 16.
Number number_of(std::string_view digits, uint32_t base) {
  constexpr size_t kDigitsAtOnce = 7;
  Number number;
  for (size_t at = 0; at < digits.size(); at += kDigitsAtOnce) {
    uint64_t factor = 1;
    uint64_t carry = 0;
    for (const char digit : digits.substr(at, kDigitsAtOnce)) {
      factor *= base;
      carry = carry * base + kHexDigits.find(digit);
    }
    for (uint32_t& word : number) {
      carry += word * factor;
      word = static_cast<uint32_t>(carry);
      carry >>= 32;
    }
    if (carry != 0) number.push_back(static_cast<uint32_t>(carry));
  }
  return number;
}

Number read_number(const TextLines& lines, std::string_view word, bool bare_is_hex) {
  std::string digits = lower_case(word.substr(word.starts_with('+') ? 1 : 0));
  const bool is_hex = bare_is_hex || digits.starts_with("0x");
  if (digits.starts_with("0x")) digits.erase(0, 2);
  std::erase(digits, '_');
  if (digits.size() > kMaxDigits)
    lines.refuse(fmt::format("a number is over the limit of {} digits", kMaxDigits));
  const auto consists_of = [&](std::string_view allowed) {
    return !digits.empty() && digits.find_first_not_of(allowed) == std::string::npos;
  };
  if (consists_of(is_hex ? kHexDigits : kDecimalDigits)) return number_of(digits, is_hex ? 16 : 10);
  lines.refuse(fmt::format("{} {}", in_quotes(word),
                           word.starts_with('-')     ? "is negative, and operands are unsigned"
                           : consists_of(kHexDigits) ? "is not decimal; start a hexadecimal number with 0x"
                                                     : "is no decimal or hexadecimal whole number"));
}

/// Whether the commas of a word such as "12,345" may group one number's digits.
bool looks_grouped(std::string_view word) {
  if (word.ends_with(',')) word.remove_suffix(1);
  for (size_t i = 0; i < word.size(); ++i) {
    const bool wants_comma = (word.size() - i) % 4 == 0;
    if (wants_comma ? word[i] != ',' : kDecimalDigits.find(word[i]) == std::string_view::npos) return false;
  }
  return word.size() > 4;
}

/// Whether the blank between two words such as "5;6" and "000" may group one number's digits. It is in doubt
/// only in a line that has commas or semicolons too, or before a group that starts with a zero.
bool looks_spaced(std::string_view before, std::string_view word) {
  const size_t digits = std::min(word.find_first_not_of(kDecimalDigits), word.size());
  const size_t leading = before.size() - (before.find_last_not_of(kDecimalDigits) + 1);
  const auto has_separator = [](std::string_view text) {
    return text.find_first_of(",;") != std::string_view::npos;
  };
  return digits == 3 && leading >= 1 && leading <= 3 &&
         (word[0] == '0' || has_separator(before) || has_separator(word));
}

/// A spreadsheet writes a failed cell as text that would pass for a comment, and hide the rest of its line.
void refuse_failed_cells(std::string_view text, const std::string& name) {
  for (TextLines lines(text, name); lines.next_line("");) {
    for (std::string_view word; !(word = lines.next_word()).empty();) {
      const size_t mark = word.find_first_of(kCommentMarks);
      if (mark == std::string_view::npos) continue;
      for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
        if (word.substr(mark).starts_with(error))
          lines.refuse(fmt::format("{} is a spreadsheet's error, and no number", in_quotes(error)));
      }
      break;
    }
  }
}

bool has_hex_prefix(std::string_view text, const std::string& name) {
  for (TextLines lines(text, name); lines.next_line(kCommentMarks);) {
    for (std::string_view word; !(word = lines.next_word()).empty();) {
      if (word.find_first_of("xX") != std::string_view::npos) return true;
    }
  }
  return false;
}

}  // namespace

Literal read_operands(std::string_view text, const std::string& name) {
  refuse_failed_cells(text, name);
  const bool bare_is_hex = format_extension(name) == ".hex" && !has_hex_prefix(text, name);
  Literal operands = {Literal::Kind::Numbers, Literal::Element::Integer};
  TextLines lines(text, name);
  while (lines.next_line(kCommentMarks)) {
    for (std::string_view word, before; !(word = lines.next_word()).empty(); before = word) {
      if (!bare_is_hex && looks_spaced(before, word)) {
        lines.refuse(fmt::format("{} may be one number or several; drop the blank, or put a comma before it",
                                 in_quotes(fmt::format("{} {}", before, word))));
      }
      if (looks_grouped(word)) {
        lines.refuse(fmt::format("{} may be one number or several; drop the commas, or put blanks after them",
                                 in_quotes(word)));
      }
      for (size_t begin = 0, end = 0; begin < word.size(); begin = end + 1) {
        end = std::min(word.find_first_of(",;", begin), word.size());
        if (end > begin)
          operands.numbers.push_back(read_number(lines, word.substr(begin, end - begin), bare_is_hex));
        if (operands.numbers.size() > kMaxNumbers)
          lines.refuse(fmt::format("the file is over the limit of {} numbers", kMaxNumbers));
      }
    }
  }
  if (operands.numbers.empty()) lines.refuse("the file holds no number");
  return operands;
}

std::string write_operands(const Literal& numbers) {
  std::string text;
  for (const Number& number : numbers.numbers) {
    text += fmt::format("0x{:x}", number.empty() ? 0 : number.back());
    for (size_t i = number.size(); i > 1; --i) text += fmt::format("{:08x}", number[i - 2]);
    text += '\n';
  }
  return text;
}

}  // namespace warpfuzz
