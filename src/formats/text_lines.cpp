#include "formats/text_lines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/errors.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kQuotedBytes = 40;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }

template <typename Fits>
std::string_view take_while(std::string_view& text, const Fits& fits) {
  size_t size = 0;
  while (size < text.size() && fits(text[size])) ++size;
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
    line_ = take_while(rest_, [](char c) { return c != '\n' && c != '\r'; });
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(rest_.size(), 1));
    ++lines_read_;
    for (const char mark : comment_marks) line_ = line_.substr(0, line_.find(mark));
    take_while(line_, is_blank);
  }
  return !line_.empty();
}

std::string_view TextLines::next_word() {
  take_while(line_, is_blank);
  return take_while(line_, [](char c) { return !is_blank(c); });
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
