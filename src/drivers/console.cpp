#include "drivers/console.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "reports/strings.hpp"

namespace warpfuzz {
namespace {

void put(FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string duration_text(double seconds) {
  const auto whole = static_cast<uint64_t>(seconds + 0.05);
  if (whole < 10) return fmt::format("{:.1f} s", seconds);
  if (whole < 120) return fmt::format("{} s", whole);
  if (whole < 7200) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

Console::Console() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::erase_progress() {
  if (progress_showing_) put(stderr, "\r\x1b[K");
  progress_showing_ = false;
}

void Console::print(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  if (after_blank_line_ && text.starts_with('\n')) text.remove_prefix(1);
  after_blank_line_ = text.ends_with('\n');
  put(stdout, fmt::format("{}\n", text));
  last_output_ = Clock::now();
}

void Console::warn(std::string_view text) {
  const std::lock_guard lock(mutex_);
  erase_progress();
  for (const std::string_view line : split_lines(text))
    put(stderr, fmt::format("warpfuzz: {}\n", printable(line)));
}

void Console::show_progress(const std::function<std::string()>& line) {
  const std::lock_guard lock(mutex_);
  // The log of a long run gets fewer lines.
  const double interval = is_terminal_ ? 0.2 : std::clamp(seconds_since(start_) / 10, 3.0, 60.0);
  if (seconds_since(last_output_) < interval) return;
  put(stderr,
      is_terminal_ ? fmt::format("\r{}\x1b[K", line().substr(0, terminal_width() - 1)) : line() + "\n");
  progress_showing_ = is_terminal_;
  last_output_ = Clock::now();
}

}  // namespace warpfuzz
