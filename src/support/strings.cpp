#include "support/strings.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

namespace warpfuzz {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\f\v";

/// Returns the length of the printable UTF-8 character that starts `text`, or zero.
size_t printable_length(std::string_view text) {
  const auto first = static_cast<uint8_t>(text[0]);
  if (first < 0x80) return first >= 0x20 && first != 0x7f ? 1 : 0;
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  uint32_t code = first & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  constexpr std::array<uint32_t, 3> kLeast = {0xa0, 0x800, 0x10000};
  const bool reserved =
      (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code >= kLeast[length - 2] && !reserved ? length : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string_view take_word(std::string_view& text) {
  text = trim(text);
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text = trim(text.substr(word.size()));
  return word;
}

LineCursor::LineCursor(std::string_view text)
    : rest_(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0)) {}

bool LineCursor::next() {
  if (rest_.empty()) return false;
  // Some editors end every line with a carriage return alone, the last one too.
  line_ = rest_.substr(0, rest_.ends_with('\r') ? rest_.find_first_of("\r\n") : rest_.find('\n'));
  if (rest_.substr(line_.size()).starts_with("\r\n")) rest_.remove_prefix(1);
  rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
  if (line_.ends_with('\r')) line_.remove_suffix(1);
  ++number_;
  return true;
}

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (LineCursor cursor(text); cursor.next();) lines.push_back(cursor.line());
  return lines;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : separator).append(parts[i]);
  return text;
}

bool matches_glob(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

std::string shell_quote(std::string_view word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_-+./:,@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "'";
  while (!word.empty()) {
    const size_t length = word[0] == '\n' ? 1 : printable_length(word);
    if (length == 0) quoted += fmt::format(R"sh('"$(printf '\{:03o}')"')sh", static_cast<uint8_t>(word[0]));
    quoted += word[0] == '\'' ? "'\\''" : word.substr(0, length);
    word.remove_prefix(std::max<size_t>(length, 1));
  }
  return quoted + "'";
}

std::string shell_command(std::span<const std::string> words) {
  std::vector<std::string> quoted;
  for (const std::string& word : words) quoted.push_back(shell_quote(word));
  return join(quoted, " ");
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    result += length > 0 ? std::string(text.substr(0, length))
                         : fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string markup_text(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) {
    std::string& escaped = lines.emplace_back();
    for (const char c : printable(line)) {
      switch (c) {
        case '&': escaped += "&amp;"; break;
        case '<': escaped += "&lt;"; break;
        case '>': escaped += "&gt;"; break;
        case '"': escaped += "&quot;"; break;
        default: escaped += c;
      }
    }
  }
  return join(lines, "\n");
}

std::string with_commas(uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", with_commas(count / 1000), count % 1000);
}

std::string counted(uint64_t count, std::string_view noun, std::string_view plural_suffix) {
  return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : plural_suffix);
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<uint64_t>(seconds + 0.05);
  if (whole < 10) return fmt::format("{:.1f} s", seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  if (whole < 7200) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

}  // namespace warpfuzz
