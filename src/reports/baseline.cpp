#include "reports/baseline.hpp"

#include <fmt/core.h>

#include "common/files.hpp"
#include "common/format_version.hpp"
#include "common/strings.hpp"
#include "reports/output/json.hpp"
#include "reports/signature.hpp"

namespace warpfuzz {

namespace {

constexpr uint64_t kBaselineVersion = 1;

/// False for a comment, a blank line and the heading.
bool holds_signature(std::string_view line) {
  if (line.empty() || line.starts_with('#') || is_format_heading(line, "baseline", kBaselineVersion))
    return false;
  if (line.find('|') != std::string_view::npos && kind_in_signature(line)) return true;
  throw Refusal("expected a signature, such as 'wrong-result|sum', or the JSON of a run");
}

}  // namespace

void Baseline::load(const std::string& path) {
  const std::string text = read_file(path);
  for (LineCursor lines(text); lines.next();) {
    const std::string_view line = trim(lines.line());
    if (line.starts_with('{')) return known_.merge(signatures_from_json(text, path));
    try {
      if (holds_signature(line)) known_.emplace("", line);
    } catch (const Refusal& error) {
      throw Refusal(fmt::format("{}:{}: {}", path, lines.number(), error.what()));
    }
  }
}

}  // namespace warpfuzz
