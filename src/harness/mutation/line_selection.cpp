#include "harness/mutation/line_selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_number(std::string_view& text, uint32_t& number, int base = 10) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base);
  text.remove_prefix(static_cast<size_t>(end - text.begin()));
  return error == std::errc{};
}

/// Git quotes a name that has unusual bytes, and writes those in octal.
std::string unquoted(std::string_view name) {
  if (!take_prefix(name, "\"")) return std::string(trim(name.substr(0, name.find('\t'))));
  std::string path;
  while (!name.empty() && name.front() != '"') {
    std::string_view digits = take_prefix(name, "\\") ? name.substr(0, 3) : "";
    uint32_t byte = 0;
    const bool is_octal = take_number(digits, byte, 8);
    path += is_octal ? std::string(1, static_cast<char>(byte)) : std::string(name.substr(0, 1));
    name.remove_prefix(std::min<size_t>(is_octal ? 3 : 1, name.size()));
  }
  return path;
}

/// A diff may put a folder of its own before each path, as Git's "b/" is, so both readings count.
std::array<std::string, 2> paths_in_diff(std::string_view name) {
  const std::string path = unquoted(name);
  return {path, path.substr(path.find('/') + 1)};
}

bool ends_with_path(const fs::path& whole, const fs::path& end) {
  const std::string tail = end.lexically_normal();
  return ("/" + whole.lexically_normal().string()).ends_with(tail.starts_with('/') ? tail : "/" + tail);
}

bool name_one_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return ends_with_path(a, b) || ends_with_path(b, a) || fs::equivalent(a, b, ignored);
}

/// What is left of a hunk, which starts as in "@@ -7,2 +7,3 @@".
struct Hunk {
  uint32_t old_lines = 0;
  uint32_t new_lines = 0;
  uint32_t line = 0;

  bool start(std::string_view text) {
    old_lines = new_lines = 1;
    return take_prefix(text, "@@ -") && take_number(text, line) &&
           (!take_prefix(text, ",") || take_number(text, old_lines)) && take_prefix(text, " +") &&
           take_number(text, line) && (!take_prefix(text, ",") || take_number(text, new_lines));
  }
  bool is_open() const { return old_lines > 0 || new_lines > 0; }
  /// An editor may have taken the blank from an empty line of context.
  bool take(std::string_view text) {
    const char mark = text.empty() ? ' ' : text.front();
    const bool is_old = mark == ' ' || mark == '-';
    const bool is_new = mark == ' ' || mark == '+';
    if ((is_old && old_lines-- == 0) || (is_new && new_lines-- == 0)) return false;
    line += is_new ? 1 : 0;
    return is_old || is_new || mark == '\\';
  }
};

}  // namespace

void LineSelection::add_range(const std::string& text) {
  const size_t colon = text.rfind(':');
  Range range = {text.substr(0, colon)};
  if (colon != std::string::npos) {
    std::string_view rest = std::string_view(text).substr(colon + 1);
    const bool has_first = take_number(rest, range.first);
    range.last = range.first;
    if (!has_first || (take_prefix(rest, "-") && !take_number(rest, range.last)) || !rest.empty() ||
        range.first > range.last)
      throw Refusal(fmt::format("'{}' should be like kernel.cu, kernel.cu:12 or kernel.cu:12-40", text));
  }
  named_files_.push_back(range.file);
  ranges_.push_back(std::move(range));
}

void LineSelection::add_diff(std::string_view text) {
  bool is_diff = false;
  bool has_text = false;
  std::array<std::string, 2> paths;
  Hunk hunk;
  for (LineCursor cursor(text); cursor.next();) {
    std::string_view line = cursor.line();
    has_text |= !trim(line).empty();
    bool is_sound = true;
    if (hunk.is_open()) {
      for (const std::string& path : paths) {
        if (line.starts_with('+')) ranges_.push_back({path, hunk.line, hunk.line});
      }
      is_sound = hunk.take(line);
    } else if (line.starts_with("@@")) {
      is_sound = !paths[0].empty() && hunk.start(line);
    } else if (take_prefix(line, "+++ ")) {
      paths = paths_in_diff(line);
    }
    if (!is_sound) throw Refusal(fmt::format("line {} does not belong in a unified diff", cursor.number()));
    is_diff |= !paths[0].empty() || line.starts_with("diff --git ");
  }
  if (has_text && !is_diff)
    throw Refusal("it is no unified diff, as 'git diff --no-color' or 'diff -u' writes in UTF-8");
  if (hunk.is_open()) throw Refusal("the diff ends within a hunk");
  has_diff_ = true;
}

bool LineSelection::holds_any(const std::string& file, uint32_t first, uint32_t last) const {
  return (ranges_.empty() && !has_diff_) || std::ranges::any_of(ranges_, [&](const Range& range) {
           return range.first <= last && first <= range.last && name_one_file(file, range.file);
         });
}

std::set<std::string> LineSelection::files() const {
  std::set<std::string> paths;
  for (const Range& range : ranges_) paths.insert(range.file);
  return paths;
}

std::string LineSelection::unknown_file(const LineCoverage& kernel_lines) const {
  const auto found = std::ranges::find_if(named_files_, [&](const std::string& named) {
    return std::ranges::none_of(kernel_lines.files(),
                                [&](const auto& file) { return name_one_file(file.first, named); });
  });
  return found == named_files_.end() ? "" : *found;
}

}  // namespace warpfuzz
