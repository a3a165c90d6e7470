#include "reports/fixes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

using Words = std::vector<std::string>;

constexpr uint32_t kRunsToClearFlaky = 10;

bool has(const Words& options, std::string_view word) {
  return std::ranges::find(options, word) != options.end();
}

bool looks_as_hard(const Retrial& retrial, const RetrialContext& context, const StoredFinding& sight) {
  constexpr std::string_view kStrict = "--report-same-value-stores";
  const bool same_backend =
      !retrial.program_command.empty() || retrial.gpu.empty() == sight.reported.gpu.empty();
  return same_backend && retrial.checks.has(sight.reported.finding.kind) &&
         (has(context.replay_options, kStrict) || !has(sight.record.replay_options, kStrict));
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
  if (!is_retrial_of(retrial, context, sight) || !looks_as_hard(retrial, context, sight)) return false;
  if (reported.flaky && retrial.runs < kRunsToClearFlaky) return false;
  return std::ranges::none_of(retrial.findings, [&](const Finding& finding) {
    return may_hide(finding, kind) || signature_of(finding, sources) == reported.signature;
  });
}

std::string gpu_verdict(const Retrial& retrial, const RetrialContext& context, const StoredFinding& sight) {
  const ReportedFinding& reported = sight.reported;
  const bool is_its_case =
      context.case_id == sight.record.saved_case.id || retrial.saved_signature == reported.signature;
  if (retrial.gpu.empty() || !reported.gpu.empty() || retrial.target != reported.target || !is_its_case)
    return "";
  if (retrial.findings.empty()) return "not reproduced on " + retrial.gpu;
  return fmt::format("confirmed on {}, as {}", retrial.gpu, name_of(retrial.findings.front().kind));
}

}  // namespace warpfuzz
