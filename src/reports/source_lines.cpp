#include "reports/source_lines.hpp"

#include <sys/stat.h>

#include "common/errors.hpp"
#include "reports/files.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {
namespace {

std::vector<std::string> load_lines(const std::string& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  try {
    const std::string content = read_file(file);
    const std::vector<std::string_view> lines = split_lines(content);
    return {lines.begin(), lines.end()};
  } catch (const Refusal&) {
    return {};
  }
}

}  // namespace

std::string SourceLines::text(const std::string& file, uint32_t line) {
  const auto [entry, is_new] = files_.try_emplace(file);
  if (is_new) entry->second = load_lines(file);
  if (line == 0 || line > entry->second.size()) return "";
  std::vector<std::string> words;
  for (std::string_view rest = trim(entry->second[line - 1]); !rest.empty();)
    words.emplace_back(take_word(rest));
  return join(words, " ");
}

}  // namespace warpfuzz
