#include "harness/campaign/known_hangs.hpp"

#include <algorithm>

namespace warpfuzz {
namespace {

constexpr int kMargin = 4;
constexpr double kLeastSeconds = 0.1;
constexpr uint64_t kLeastInstructions = 100'000;

bool is_host_hang(const Finding& finding) { return finding.kind == FindingKind::Hang && finding.host_side; }

}  // namespace

double KnownHangs::timeout_seconds(double full_seconds) {
  const std::lock_guard lock(mutex_);
  if (!host_hangs_) return full_seconds;
  return std::min(std::max(kMargin * peak_costs_.seconds, kLeastSeconds), full_seconds);
}

uint64_t KnownHangs::budget_limit() {
  const std::lock_guard lock(mutex_);
  return endless_kernels_.empty() ? UINT64_MAX
                                  : std::max(kMargin * peak_costs_.warp_instructions, kLeastInstructions);
}

double KnownHangs::longest_seconds() {
  const std::lock_guard lock(mutex_);
  return peak_costs_.seconds;
}

void KnownHangs::note_costs(const CaseCosts& peak_costs) {
  const std::lock_guard lock(mutex_);
  peak_costs_.raise_to(peak_costs);
}

void KnownHangs::learn(const std::vector<Finding>& findings) {
  const std::lock_guard lock(mutex_);
  for (const Finding& finding : findings) {
    host_hangs_ = host_hangs_ || is_host_hang(finding);
    if (finding.unproven) endless_kernels_.insert(finding.kernel);
  }
}

void KnownHangs::remove_from(Outcome& outcome) {
  const std::lock_guard lock(mutex_);
  const size_t removed = std::erase_if(outcome.findings, [&](const Finding& finding) {
    return is_host_hang(finding) ? host_hangs_
                                 : finding.unproven && endless_kernels_.contains(finding.kernel);
  });
  if (removed > 0 && outcome.findings.empty()) outcome.report.status = CaseStatus::Skipped;
}

}  // namespace warpfuzz
