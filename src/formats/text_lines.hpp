#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace warpfuzz {

/// Each of these characters starts a comment in the text formats.
inline constexpr std::string_view kCommentMarks = "%#";

/// Goes through a text file word by word and knows the line, for messages. A byte-order mark, blank lines and
/// the kind of line end change nothing.
class TextLines {
 public:
  /// `text` and `name` must outlive it.
  TextLines(std::string_view text, const std::string& name, size_t first_line = 1);

  /// Moves to the next line that is not blank once a comment has been taken off it. Any of `comment_marks`
  /// starts a comment. False at the end of the file.
  bool next_line(std::string_view comment_marks);
  /// The line's next word, or nothing.
  std::string_view next_word();

  /// Throws a `Refusal` with the file and line.
  [[noreturn]] void refuse(std::string_view mistake) const;

 private:
  std::string_view rest_;
  std::string_view line_;
  const std::string& name_;
  size_t first_line_;
  size_t lines_read_ = 0;
};

std::string lower_case(std::string_view text);

/// Quotes a word of a user's file for a message. The result is cut short, and is all printable ASCII.
std::string in_quotes(std::string_view word);

}  // namespace warpfuzz
