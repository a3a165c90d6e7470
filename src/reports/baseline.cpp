#include "reports/baseline.hpp"

#include <fmt/core.h>

#include "common/errors.hpp"
#include "reports/files.hpp"
#include "reports/json.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {

void Baseline::load(const std::string& path) {
  const std::string text = read_file(path);
  size_t number = 0;
  for (const std::string_view untrimmed : split_lines(text)) {
    const std::string_view line = trim(untrimmed);
    ++number;
    if (line.empty() || line.starts_with('#')) continue;
    if (line.starts_with('{')) return known_.merge(signatures_from_json(text, path));
    const size_t bar = line.find('|');
    if (bar == std::string_view::npos || !finding_kind_named(line.substr(0, bar))) {
      throw Refusal(fmt::format(
          "{}:{}: expected a signature, such as 'wrong-result|sum', or the JSON of a run", path, number));
    }
    known_.emplace("", line);
  }
}

}  // namespace warpfuzz
