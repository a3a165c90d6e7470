#include "reports/suppressions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/format_version.hpp"
#include "model/function_names.hpp"
#include "reports/signature.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kVersion = 1;

std::vector<std::string> split_fields(std::string_view line) {
  std::vector<std::string> fields;
  bool quoted = false;
  bool between = true;
  for (const char c : line) {
    if (between && c == '#') break;
    const bool separates = !quoted && (c == ' ' || c == '\t');
    if (between && !separates) fields.emplace_back();
    between = separates;
    if (c == '"') quoted = !quoted;
    if (c != '"' && !separates) fields.back() += c;
  }
  if (quoted) throw Refusal("a quote is not closed");
  return fields;
}

void require_known_kind(const std::string& glob) {
  const std::vector<std::string> names = finding_kind_names();
  if (std::ranges::any_of(names, [&](const std::string& name) { return matches_glob(glob, name); })) return;
  throw Refusal(fmt::format("'{}' matches no kind of finding; the kinds are {}", glob, join(names, ", ")));
}

bool matches_file(const std::string& glob, const SourceFrame* frame) {
  if (frame == nullptr || frame->file.empty()) return false;
  return matches_glob(glob, frame->file) || matches_glob("*/" + glob, frame->file);
}

}  // namespace

std::vector<std::string> finding_kind_names() {
  std::vector<std::string> names(kFindingKindCount);
  for (size_t i = 0; i < names.size(); ++i) names[i] = name_of(static_cast<FindingKind>(i));
  return names;
}

Suppressions Suppressions::load(const std::string& path) { return parse(read_file(path), path); }

Suppressions Suppressions::parse(std::string_view text, const std::string& file_name) {
  Suppressions result;
  for (LineCursor lines(text); lines.next();) {
    try {
      if (is_format_heading(lines.line(), "suppressions", kVersion)) continue;
      const std::vector<std::string> fields = split_fields(lines.line());
      if (!fields.empty()) result.rules_.push_back(parse_rule(fields));
    } catch (const Refusal& error) {
      throw Refusal(fmt::format("{}:{}: {}", file_name, lines.number(), printable(error.what())));
    }
  }
  return result;
}

Suppressions::Rule Suppressions::parse_rule(const std::vector<std::string>& fields) {
  Rule rule;
  for (const std::string& field : fields) {
    const size_t equals = field.find('=');
    const std::string key = field.substr(0, equals);
    std::string* glob = key == "kind" ? &rule.kind : key == "kernel" ? &rule.kernel : &rule.file;
    if (equals == std::string::npos || (glob == &rule.file && key != "file")) {
      throw Refusal(fmt::format("expected kind=GLOB, kernel=GLOB or file=GLOB, not '{}'", printable(field)));
    }
    if (!glob->empty()) throw Refusal(fmt::format("'{}' is given twice; write one rule on each line", key));
    *glob = field.substr(equals + 1);
    if (glob->empty()) throw Refusal(fmt::format("'{}=' has no pattern", key));
  }
  if (!rule.kind.empty()) require_known_kind(rule.kind);
  return rule;
}

bool Suppressions::match(const Finding& finding) const {
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return (rule.kind.empty() || matches_glob(rule.kind, std::string(name_of(finding.kind)))) &&
           (rule.kernel.empty() || matches_kernel(rule.kernel, finding.kernel)) &&
           (rule.file.empty() || matches_file(rule.file, blamed_frame(finding)));
  });
}

}  // namespace warpfuzz
