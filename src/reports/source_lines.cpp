#include "reports/source_lines.hpp"

#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

const std::vector<std::string>& SourceLines::lines(const std::string& file) {
  if (!files_.contains(file)) give(file, read_if_present(file));
  return files_.at(file);
}

void SourceLines::give(const std::string& file, std::string_view content) {
  const std::vector<std::string_view> split = split_lines(content);
  files_[file].assign(split.begin(), split.end());
}

std::string SourceLines::text(const std::string& file, uint32_t line) {
  const std::vector<std::string>& all = lines(file);
  if (line == 0 || line > all.size()) return "";
  std::vector<std::string> words;
  for (std::string_view rest = trim(all[line - 1]); !rest.empty();) words.emplace_back(take_word(rest));
  return join(words, " ");
}

}  // namespace warpfuzz
