#include "reports/documents/escapes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

size_t longest_backtick_run(std::string_view text) {
  size_t longest = 0;
  size_t run = 0;
  for (const char c : text) longest = std::max(longest, run = c == '`' ? run + 1 : 0);
  return longest;
}

/// An underscore within a word makes no emphasis, and a colon before a blank or in a time makes no link.
bool is_inert(std::string_view text, size_t i) {
  const char next = i + 1 < text.size() ? text[i + 1] : ' ';
  if (text[i] == '_') return is_alphanumeric(text[i - 1]) && is_alphanumeric(next);
  if (text[i] == ':') return next == ' ' || (is_among(text[i - 1], kDigits) && is_among(next, kDigits));
  if (text[i] == '.') return !text.substr(0, i).ends_with("www");
  return is_alphanumeric(text[i]) || is_among(text[i], " ,;'\"()+-/=%?");
}

bool is_plain(std::string_view text) {
  if (text.empty() || !is_alphanumeric(text[0]) || text.ends_with(' ')) return false;
  const size_t digits = text.find_first_not_of(kDigits);
  const bool starts_list = digits > 0 && digits < text.size() && is_among(text[digits], ".)");
  for (size_t i = 1; i < text.size(); ++i) {
    if (!is_inert(text, i)) return false;
  }
  return !starts_list;
}

std::string percent_encoded(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    if (is_alphanumeric(c) || is_among(c, "-._~/")) {
      text += c;
    } else {
      text += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return text;
}

}  // namespace

std::string expand_tabs(std::string_view line) {
  constexpr size_t kTabWidth = 4;
  std::string text;
  for (const char c : line) c == '\t' ? text.append(kTabWidth - text.size() % kTabWidth, ' ') : text += c;
  return text;
}

std::string markdown_text(std::string_view text) {
  return is_plain(text) ? std::string(text) : markdown_code(text);
}

std::string markdown_code(std::string_view text) {
  const std::string shown = text.empty() ? " " : printable(text);
  const std::string ticks(longest_backtick_run(shown) + 1, '`');
  // A reader drops one blank from each end, if both have one.
  const bool pads = !trim(shown).empty() && (is_among(shown.front(), "` ") || is_among(shown.back(), "` "));
  return fmt::format("{0}{1}{2}{1}{0}", ticks, pads ? " " : "", shown);
}

std::string markdown_block(std::string_view text, std::string_view language) {
  std::string shown;
  for (const std::string_view line : split_lines(text)) shown += printable(expand_tabs(line)) + "\n";
  const std::string fence(std::max<size_t>(longest_backtick_run(shown) + 1, 3), '`');
  return fmt::format("{0}{1}\n{2}{0}\n\n", fence, language, shown);
}

std::string path_to_uri(std::string_view path) {
  return (path.starts_with('/') ? "file://" : "") + percent_encoded(path);
}

std::string bytes_to_uri(std::string_view bytes) {
  return "data:application/octet-stream," + percent_encoded(bytes);
}

}  // namespace warpfuzz
