#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace warpfuzz {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Such as "0.4 s", "12 s" or "3 min 05 s".
std::string duration_text(double seconds);

/// Results go to standard output; warnings and progress to standard error. Any thread may call it.
class Console {
 public:
  Console();
  ~Console() { erase_progress(); }

  /// Adds a line end, and never prints two blank lines in a row. `text` must be printable already.
  void print(std::string_view text);
  void warn(std::string_view text);

  /// On a terminal, one line that is rewritten; otherwise a line every few seconds. `line` is called only
  /// when one is due.
  void show_progress(const std::function<std::string()>& line);

 private:
  void erase_progress();

  std::mutex mutex_;
  bool is_terminal_;
  bool progress_showing_ = false;
  bool after_blank_line_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point last_output_ = start_;
};

}  // namespace warpfuzz
