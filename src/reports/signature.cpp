#include "reports/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "model/function_names.hpp"
#include "model/library_headers.hpp"

namespace warpfuzz {
namespace {

/// Returns how many lines of its function, above it, read as the frame's line does. The function starts at
/// the nearest line that has its name before a bracket.
size_t repeats_above(const SourceFrame& frame, const std::string& text, SourceLines& sources) {
  constexpr uint32_t kLongestFunction = 500;
  const std::string head = written_name(frame.function) + "(";
  if (head.size() == 1 || text.find(head) != std::string::npos) return 0;
  size_t repeats = 0;
  for (uint32_t line = frame.line - 1; line > 0 && frame.line - line < kLongestFunction; --line) {
    const std::string above = sources.text(frame.file, line);
    const size_t at = above.find(head);
    if (at != std::string::npos && (at == 0 || !is_name_character(above[at - 1]))) return repeats;
    repeats += above == text ? 1 : 0;
  }
  return 0;
}

/// The number in the name of a `WARPFUZZ_REGISTER` block changes as blocks move.
std::string without_block_number(std::string name) {
  constexpr std::string_view kBlock = "warpfuzz_register_";
  const size_t start = name.find(kBlock);
  if (start == std::string::npos) return name;
  const size_t number = start + kBlock.size();
  return name.erase(number - 1, name.find_first_not_of("0123456789", number) - number + 1);
}

std::string name_in_signature(const std::string& function) {
  return without_block_number(plain_function_name(function));
}

std::string line_in_signature(const SourceFrame& frame, SourceLines& sources) {
  if (frame.line == 0) return frame.ptx_line == 0 ? "" : fmt::format("PTX line {}", frame.ptx_line);
  const std::string text = sources.text(frame.file, frame.line);
  if (text.empty()) return fmt::format("{}:{}", frame.file.substr(frame.file.rfind('/') + 1), frame.line);
  const size_t repeats = repeats_above(frame, text, sources);
  return repeats == 0 ? text : fmt::format("{}|#{}", text, repeats + 1);
}

/// The first frame gets `word`, and its callers "from".
std::string path_text(std::string_view word, std::span<const SourceFrame* const> path, SourceLines& sources) {
  std::string text;
  for (const SourceFrame* frame : path) {
    const std::string line = line_in_signature(*frame, sources);
    const std::string name = name_in_signature(frame->function);
    text += fmt::format("|{} {}{}{}", std::exchange(word, "from"), name,
                        name.empty() || line.empty() ? "" : ": ", line);
  }
  return text;
}

bool is_named_by_label(const Finding& finding) {
  return finding.kind == FindingKind::WrongResult || finding.sites.empty() ||
         finding.sites[0].role == kThrownRole || finding.sites[0].role == kFailedCallRole;
}

bool passes_through(const Site& site, const std::string& kernel) {
  return std::ranges::any_of(site.stack, [&](const SourceFrame& frame) { return frame.function == kernel; });
}

/// The other sites are left out because they change as a case shrinks: which threads wait where, which
/// allocation was overrun, which use of a bad value came first.
bool tells_bugs_apart(const Finding& finding, size_t index) {
  const Site& site = finding.sites[index];
  if (is_background(site)) return false;
  if (site.role == kLaunchRole) return true;
  switch (finding.kind) {
    case FindingKind::DataRace: return true;
    case FindingKind::StreamRace: return !site.stack.empty() && site.stack[0].ptx_line == 0;
    // The function that made the value has returned, and only the use shows who called it.
    case FindingKind::UninitializedRead:
    case FindingKind::IndexOverflow: return !passes_through(finding.sites[0], finding.kernel);
    default: return false;
  }
}

}  // namespace

const SourceFrame* blamed_frame(const Finding& finding) {
  return finding.sites.empty() ? nullptr : blamed_frame(finding.sites.front());
}

std::string written_name(const std::string& function) {
  std::string name = plain_function_name(function);
  name.resize(std::min(name.size(), name.find("::{lambda}")));
  return name.substr(name.rfind(':') + 1);
}

std::vector<const SourceFrame*> call_path_of(const Site& site) {
  std::vector<const SourceFrame*> path;
  std::set<std::string> functions;
  const SourceFrame* blamed = blamed_frame(site);
  for (const SourceFrame& frame : site.stack) {
    if (&frame < blamed || (&frame != blamed && is_library_header(frame.file))) continue;
    if (functions.insert(plain_function_name(frame.function)).second) path.push_back(&frame);
  }
  return path;
}

std::string blame_of(const Finding& finding, SourceLines& sources) {
  std::string blame(name_of(finding.kind));
  if (finding.kind == FindingKind::WrongResult) return blame + "|" + finding.label;
  const SourceFrame* frame = is_named_by_label(finding) ? nullptr : blamed_frame(finding);
  const bool has_function = frame != nullptr && !frame->function.empty();
  const std::string line = frame == nullptr ? "" : line_in_signature(*frame, sources);
  for (const std::string& field : {name_in_signature(has_function ? frame->function : finding.kernel),
                                   line.empty() ? finding.label : line}) {
    if (!field.empty()) blame += "|" + field;
  }
  return blame;
}

std::string signature_of(const Finding& finding, SourceLines& sources) {
  std::string signature = blame_of(finding, sources);
  if (finding.kind == FindingKind::WrongResult || finding.sites.empty()) return signature;
  const std::vector<const SourceFrame*> path = call_path_of(finding.sites[0]);
  const bool has_first = !path.empty() && !is_named_by_label(finding);
  signature += path_text("from", std::span(path).subspan(has_first ? 1 : 0), sources);
  const std::string kernel = name_in_signature(finding.kernel);
  const auto names_kernel = [&](const SourceFrame* frame) {
    return frame->function.empty() || name_in_signature(frame->function) == kernel;
  };
  if (!kernel.empty() && !path.empty() && std::ranges::none_of(path, names_kernel))
    signature += "|in " + kernel;
  for (size_t index = 1; index < finding.sites.size(); ++index) {
    if (tells_bugs_apart(finding, index))
      signature += path_text("with", call_path_of(finding.sites[index]), sources);
  }
  return signature;
}

bool starts_signature(std::string_view prefix, std::string_view signature) {
  if (prefix.ends_with('|') && signature != prefix) prefix.remove_suffix(1);
  if (!signature.starts_with(prefix)) return false;
  const std::string_view rest = signature.substr(prefix.size());
  // "|#2" belongs to the field before it.
  return rest.empty() || (rest.starts_with('|') && !rest.starts_with("|#"));
}

std::optional<FindingKind> kind_in_signature(std::string_view signature) {
  return finding_kind_named(signature.substr(0, signature.find('|')));
}

bool can_be_exported(const Finding& finding) {
  const auto is_in_kernel = [](const Site& site) { return site.thread.has_value(); };
  switch (finding.kind) {
    case FindingKind::WrongResult:
    case FindingKind::UninitializedRead: return true;
    case FindingKind::StreamRace: return !finding.host_side;
    case FindingKind::Crash:
    case FindingKind::InvalidLaunch:
    case FindingKind::Leak:
    case FindingKind::ManagedAccess: return false;
    default:
      return !finding.host_side &&
             (!finding.kernel.empty() || std::ranges::any_of(finding.sites, is_in_kernel));
  }
}

}  // namespace warpfuzz
