#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz {

std::string_view trim(std::string_view text);

/// Removes and returns the first word of `text`. The result is empty if there is none.
std::string_view take_word(std::string_view& text);

/// Goes through the lines of a text file, without a byte-order mark and with either kind of line end removed.
class LineCursor {
 public:
  explicit LineCursor(std::string_view text);

  /// Moves to the next line. Returns false at the end.
  bool next();
  std::string_view line() const { return line_; }
  /// Lines are numbered from one.
  size_t number() const { return number_; }

 private:
  std::string_view rest_;
  std::string_view line_;
  size_t number_ = 0;
};

/// Returns all the lines that a `LineCursor` would go through.
std::vector<std::string_view> split_lines(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator);

/// `*` matches any run of characters, `/` included; `?` and `[...]` match one.
bool matches_glob(const std::string& pattern, const std::string& text);

/// Returns one word for a POSIX shell, quoted only if it must be. It is printable but for any line ends.
std::string shell_quote(std::string_view word);
std::string shell_command(std::span<const std::string> words);

/// Control characters and bytes that are not UTF-8 become `\xNN`, so that text cannot steer a terminal.
std::string printable(std::string_view text);

/// Returns printable lines for XML or HTML, be it in an element or in an attribute in double quotes.
std::string markup_text(std::string_view text);

/// Gives text such as "1 case" or "12,000 cases".
std::string counted(uint64_t count, std::string_view noun, std::string_view plural_suffix = "s");
std::string with_commas(uint64_t count);

/// Gives text such as "0.4 s", "12 s" or "3 min 05 s".
std::string duration_text(double seconds);

/// Returns the words as `main` gets them, with a null at the end.
std::vector<char*> pointers_to(std::vector<std::string>& words);

}  // namespace warpfuzz
