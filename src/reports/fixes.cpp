#include "reports/fixes.hpp"

#include <algorithm>

#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

using Words = std::vector<std::string>;

constexpr uint32_t kRunsToClearFlaky = 10;

bool has(const Words& options, std::string_view word) {
  return std::ranges::find(options, word) != options.end();
}

std::string backend_of(const Words& options) {
  std::string backend = "emulator";
  for (size_t i = 1; i < options.size(); ++i) {
    if (options[i - 1] == "--backend") backend = options[i];
  }
  return backend;
}

bool looks_as_hard(const Words& now, const Words& then) {
  constexpr std::string_view kStrict = "--report-same-value-stores";
  return backend_of(now) == backend_of(then) && (has(now, kStrict) || !has(then, kStrict));
}

bool is_retrial_of(const Retrial& retrial, const RetrialContext& context, const StoredFinding& sight) {
  const ReportedFinding& reported = sight.reported;
  if (!retrial.program_command.empty())
    return retrial.program_command == reported.replay_command &&
           context.working_folder == sight.record.working_folder;
  if (retrial.target != reported.target) return false;
  if (context.case_id == sight.record.saved_case.id) return retrial.device == reported.device;
  return retrial.saved_signature == reported.signature && retrial.device_is_its_own;
}

/// A finding that ends a case, or spoils its result, hides what would have come after it. One of the same
/// kind is taken for the same bug on an edited line, and has a record of its own.
bool may_hide(const Finding& finding, FindingKind wanted) {
  switch (finding.kind) {
    case FindingKind::WrongResult:
    case FindingKind::DataRace:
    case FindingKind::StreamRace:
    case FindingKind::Leak: return false;
    default: return finding.kind != wanted;
  }
}

}  // namespace

bool shows_fixed(const Retrial& retrial, const RetrialContext& context, const StoredFinding& sight,
                 SourceLines& sources) {
  const ReportedFinding& reported = sight.reported;
  const FindingKind kind = reported.finding.kind;
  if (!is_retrial_of(retrial, context, sight) || !retrial.checks.has(kind) ||
      !looks_as_hard(context.replay_options, sight.record.replay_options))
    return false;
  if (reported.flaky && retrial.runs < kRunsToClearFlaky) return false;
  return std::ranges::none_of(retrial.findings, [&](const Finding& finding) {
    return may_hide(finding, kind) || signature_of(finding, sources) == reported.signature;
  });
}

}  // namespace warpfuzz
