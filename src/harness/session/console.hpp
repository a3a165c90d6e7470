#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "support/stopwatch.hpp"

namespace warpfuzz {

/// Results go to standard output; warnings and progress to standard error. Any thread may call it.
class Console {
 public:
  Console();
  ~Console() { erase_progress(); }

  /// Adds a line end, and never prints two blank lines in a row. `text` must be printable already.
  void print(std::string_view text);
  void warn(std::string_view text);

  /// Shows lines that are rewritten on a terminal, and elsewhere a line every few seconds. `text` is called
  /// only when it is due.
  void show_progress(const std::function<std::string()>& text);
  /// Returns how many lines of progress fit, which is zero unless they go to a terminal.
  size_t progress_rows() const;

 private:
  std::string eraser() const;
  void erase_progress();

  std::mutex mutex_;
  bool is_terminal_;
  size_t rows_showing_ = 0;
  bool after_blank_line_ = false;
  Stopwatch age_;
  Stopwatch silence_;
};

}  // namespace warpfuzz
