#include "reports/baseline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/format_version.hpp"
#include "reports/output/json.hpp"
#include "reports/signature.hpp"
#include "reports/stored_finding_match.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

namespace {

constexpr uint64_t kBaselineVersion = 1;

/// Returns false for a comment, a blank line and the heading.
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
    if (line.starts_with('{')) {
      for (KnownBug& bug : known_bugs_from_json(text, path)) entries_.push_back({std::move(bug)});
      return;
    }
    try {
      if (holds_signature(line)) prefixes_.emplace_back(line);
    } catch (const Refusal& error) {
      throw Refusal(fmt::format("{}:{}: {}", path, lines.number(), error.what()));
    }
  }
}

bool Baseline::has(const std::string& target, const std::string& signature, const Finding& finding,
                   SourceLines& sources) {
  if (std::ranges::any_of(prefixes_,
                          [&](const std::string& line) { return starts_signature(line, signature); }))
    return true;
  Entry* vacant = nullptr;
  for (Entry& entry : entries_) {
    const KnownBug& bug = entry.bug;
    if ((!bug.target.empty() && bug.target != target) || !starts_signature(bug.signature, signature))
      continue;
    if (bug.signature == signature || entry.taken == signature) return true;
    if (bug.signature != blame_of(finding, sources)) continue;
    const Likeness likeness = likeness_of(bug.finding, finding, sources);
    if (likeness == Likeness::Certain) {
      entry.taken = signature;
      return true;
    }
    if (likeness == Likeness::Possible && entry.taken.empty()) vacant = &entry;
  }
  if (vacant != nullptr) vacant->taken = signature;
  return vacant != nullptr;
}

}  // namespace warpfuzz
