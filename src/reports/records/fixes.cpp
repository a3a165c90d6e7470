#include "reports/records/fixes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <charconv>
#include "model/function_names.hpp"
#include "reports/causes.hpp"
#include "reports/missing_barriers.hpp"
#include "reports/signature.hpp"
#include "reports/stored_finding_match.hpp"

namespace warpfuzz {
namespace {

using Words = std::vector<std::string>;

constexpr uint32_t kRunsToClearFlaky = 10;

CheckConfiguration configuration_of(const std::string& gpu, Words options, const CheckSet& checks = {}) {
  options.erase(std::ranges::find(options, "--"), options.end());
  CheckConfiguration configuration = {!gpu.empty(), checks,
                                      std::ranges::count(options, "--report-same-value-stores") > 0};
  configuration.checks.strict = std::ranges::count(options, "--strict") > 0;
  configuration.report_same_value_stores |= configuration.checks.strict;
  for (size_t i = 1; i < options.size(); ++i) {
    const std::string& value = options[i];
    if (options[i - 1] == "--gpus")
      std::from_chars(value.data(), value.data() + value.size(), configuration.gpus);
  }
  return configuration;
}

/// A fuzzed program's case means something else with other arguments.
bool name_same_program(const Words& a, const Words& b) {
  return std::equal(std::ranges::find(a, "--"), a.end(), std::ranges::find(b, "--"), b.end());
}

bool is_retrial_of(const Retrial& retrial, const RetrialContext& context, const StoredFinding& stored) {
  const ReportedFinding& reported = stored.reported;
  if (!retrial.program_command.empty())
    return retrial.program_command == reported.replay_command &&
           context.working_folder == stored.record.working_folder;
  if (retrial.target != reported.target ||
      !name_same_program(context.replay_options, stored.record.replay_options))
    return false;
  if (context.case_id == stored.record.saved_case.id) return retrial.device == reported.device;
  return retrial.saved_signature == reported.signature && retrial.device_is_its_own;
}

/// A finding that ends a case, or spoils its result, hides what would have come after it. One of the same
/// kind that is blamed on the same line is taken for the same bug after an edit, and has a record of its own.
bool may_hide(const Finding& finding, const ReportedFinding& wanted, SourceLines& sources) {
  if (finding.survived || is_race(finding.kind) || finding.kind == FindingKind::WrongResult ||
      finding.kind == FindingKind::Leak)
    return false;
  const SourceFrame* now = blamed_frame(finding);
  const SourceFrame* then = blamed_frame(wanted.finding);
  return finding.kind != wanted.finding.kind || now == nullptr || then == nullptr ||
         now->line != then->line || !have_same_callers(wanted.finding, finding) ||
         starts_signature(blame_of(finding, sources), wanted.signature);
}

/// A stored signature may be only the start of today's.
bool shows_again(const Finding& finding, const ReportedFinding& wanted, SourceLines& sources) {
  const std::string signature = signature_of(finding, sources);
  return starts_signature(wanted.signature, signature) ||
         (is_race(wanted.finding.kind) && std::ranges::count(wanted.same_cause, signature) > 0) ||
         lack_one_barrier(wanted.finding, finding);
}

/// The cure for an invalid launch is often to leave it out.
bool ran_its_kernel(const Retrial& retrial, const Finding& finding) {
  const std::string name = plain_function_name(finding.kernel);
  return name.empty() || finding.kind == FindingKind::InvalidLaunch ||
         std::ranges::any_of(retrial.kernels, [&](const auto& kernel) {
           return kernel.second && plain_function_name(kernel.first.name) == name;
         });
}

}  // namespace

bool could_show(FindingKind kind, const CheckConfiguration& then, const CheckConfiguration& now) {
  const bool lets_it_through =
      (kind == FindingKind::DataRace && then.report_same_value_stores && !now.report_same_value_stores) ||
      (then.checks.strict && !now.checks.strict);
  return now.checks.has(kind) && now.on_gpu == then.on_gpu && now.gpus == then.gpus && !lets_it_through;
}

CheckConfiguration presumed_configuration(FindingKind kind, const CheckConfiguration& now) {
  // A bad address is not among these: a GPU's guards miss one that stays within an allocation's alignment or
  // lands in a neighbour.
  constexpr std::array kSeenOnBoth = {FindingKind::WrongResult,  FindingKind::Misaligned,
                                      FindingKind::Hang,         FindingKind::InvalidLaunch,
                                      FindingKind::DeviceAssert, FindingKind::Crash};
  return {
      .on_gpu = std::ranges::count(kSeenOnBoth, kind) > 0 ? now.on_gpu : kind == FindingKind::IllegalAddress,
      .gpus = now.gpus};
}

bool shows_fixed(const Retrial& retrial, const RetrialContext& context, const StoredFinding& stored,
                 SourceLines& sources) {
  const ReportedFinding& reported = stored.reported;
  const FindingKind kind = reported.finding.kind;
  const CheckConfiguration then = configuration_of(reported.gpu, stored.record.replay_options);
  const CheckConfiguration now = configuration_of(retrial.gpu, context.replay_options, retrial.checks);
  if (!is_retrial_of(retrial, context, stored) || !could_show(kind, then, now)) return false;
  if (reported.flaky && retrial.runs < kRunsToClearFlaky) return false;
  if (!ran_its_kernel(retrial, reported.finding)) return false;
  return std::ranges::none_of(retrial.findings, [&](const Finding& finding) {
    return may_hide(finding, reported, sources) || shows_again(finding, reported, sources);
  });
}

std::string gpu_verdict(const Retrial& retrial, const RetrialContext& context, const StoredFinding& stored) {
  const ReportedFinding& reported = stored.reported;
  const bool is_its_case =
      context.case_id == stored.record.saved_case.id || retrial.saved_signature == reported.signature;
  if (retrial.gpu.empty() || !reported.gpu.empty() || retrial.target != reported.target || !is_its_case)
    return "";
  if (retrial.findings.empty()) return "not reproduced on " + retrial.gpu;
  return fmt::format("confirmed on {}, as {}", retrial.gpu, name_of(retrial.findings.front().kind));
}

}  // namespace warpfuzz
