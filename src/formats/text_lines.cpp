#include "formats/text_lines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kQuotedBytes = 40;

/// Returns the length of the blank that starts `text`, or zero. No-break spaces count, since text that is
/// pasted from a web page may have them.
size_t blank_length(std::string_view text) {
  if (text.starts_with("\xc2\xa0")) return 2;
  return !text.empty() && (text[0] == ' ' || text[0] == '\t' || text[0] == '\f' || text[0] == '\v') ? 1 : 0;
}

void skip_blanks(std::string_view& text) {
  while (const size_t length = blank_length(text)) text.remove_prefix(length);
}

/// Takes the start of `text`, up to the first place where `ends` is true of the rest.
template <typename Ends>
std::string_view take_until(std::string_view& text, const Ends& ends) {
  size_t size = 0;
  while (size < text.size() && !ends(text.substr(size))) ++size;
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

}  // namespace

TextLines::TextLines(std::string_view text, const std::string& name, size_t first_line)
    : rest_(text), name_(name), first_line_(first_line) {
  if (text.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    refuse("the file is in UTF-16; save it as UTF-8 or ASCII");
}

bool TextLines::next_line(std::string_view comment_marks) {
  line_ = {};
  while (line_.empty() && !rest_.empty()) {
    line_ = take_until(rest_, [](std::string_view rest) { return rest[0] == '\n' || rest[0] == '\r'; });
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(rest_.size(), 1));
    ++lines_read_;
    for (const char mark : comment_marks) line_ = line_.substr(0, line_.find(mark));
    skip_blanks(line_);
  }
  return !line_.empty();
}

std::string_view TextLines::next_word() {
  skip_blanks(line_);
  return take_until(line_, [](std::string_view rest) { return blank_length(rest) > 0; });
}

void TextLines::refuse(std::string_view mistake) const {
  throw Refusal(fmt::format("{}:{}: {}", name_, first_line_ + std::max<size_t>(lines_read_, 1) - 1, mistake));
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string in_quotes(std::string_view word) {
  std::string text = "'";
  for (const char c : word.substr(0, kQuotedBytes)) {
    const auto byte = static_cast<unsigned char>(c);
    text += byte >= ' ' && byte < 0x7f ? std::string(1, c) : fmt::format("\\x{:02x}", byte);
  }
  return text + (word.size() > kQuotedBytes ? "...'" : "'");
}

}  // namespace warpfuzz
