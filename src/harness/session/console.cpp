#include "harness/session/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "support/strings.hpp"

namespace warpfuzz {
namespace {

void put(FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

winsize terminal_size() {
  winsize size{};
  const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 && size.ws_row > 0;
  return known ? size : winsize{.ws_row = 24, .ws_col = 80};
}

bool can_redraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

}  // namespace

Console::Console() : is_terminal_(can_redraw()) {}

size_t Console::progress_rows() const { return is_terminal_ ? terminal_size().ws_row : 0; }

std::string Console::eraser() const {
  if (rows_showing_ == 0) return "";
  return rows_showing_ == 1 ? "\r\x1b[J" : fmt::format("\r\x1b[{}A\x1b[J", rows_showing_ - 1);
}

void Console::erase_progress() {
  put(stderr, eraser());
  rows_showing_ = 0;
}

void Console::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  if (after_blank_line_ && text.starts_with('\n')) text.remove_prefix(1);
  after_blank_line_ = text.ends_with('\n');
  put(stdout, fmt::format("{}\n", text));
  silence_.restart();
}

void Console::warn(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  for (const std::string_view line : split_lines(text))
    put(stderr, fmt::format("warpfuzz: {}\n", printable(line)));
}

void Console::show_progress(const std::function<std::string()>& text) {
  const std::lock_guard lock(mutex_);
  // The log of a long run gets fewer lines.
  const double interval = is_terminal_ ? 0.2 : std::clamp(age_.seconds() / 10, 3.0, 60.0);
  if (silence_.seconds() < interval) return;
  silence_.restart();
  const std::string progress = text();
  if (!is_terminal_) return put(stderr, progress + "\n");
  // A line that wrapped would not be erased whole.
  const size_t width = terminal_size().ws_col - 1;
  std::vector<std::string> rows;
  for (const std::string_view row : split_lines(progress)) rows.emplace_back(row.substr(0, width));
  put(stderr, eraser() + join(rows, "\n"));
  rows_showing_ = rows.size();
}

}  // namespace warpfuzz
