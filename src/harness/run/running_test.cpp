#include "harness/run/running_test.hpp"

#include <fmt/core.h>

#include <utility>

#include "device/calling_thread.hpp"
#include "device/control.hpp"
#include "reports/output/text.hpp"

namespace warpfuzz::run {
namespace {

RunningTest* running_test = nullptr;

}  // namespace

RunningTest* RunningTest::current() { return running_test; }

void RunningTest::begin(Membership& run) {
  run.shared().judges_tests = true;
  // What came between tests is the run's to report.
  device::end_case();
  device::begin_case(run.shared().settings.launches);
  const std::lock_guard lock(device::core_mutex());
  delete std::exchange(running_test, new RunningTest(run));
}

std::string RunningTest::end(bool has_failed) {
  if (running_test == nullptr) return "";
  const device::CaseSummary summary = device::end_case();
  if (has_failed && summary.poisoned && summary.sampling.launches != 0)
    running_test->add_refusal(
        "a test failed after it had used results of blocks that --sample-blocks left out");
  const std::unique_ptr<RunningTest> test = [] {
    const std::lock_guard lock(device::core_mutex());
    return std::unique_ptr<RunningTest>(std::exchange(running_test, nullptr));
  }();
  device::begin_case(test->run_.shared().settings.launches);
  return test->verdict(has_failed);
}

void RunningTest::add_finding(Finding finding) {
  run_.send(EventKind::TestFinding, finding);
  if (run_.shared().settings.checks.has(finding.kind) && !run_.accepts(finding))
    findings_.push_back(std::move(finding));
}

void RunningTest::add_tolerated(const Finding& finding) {
  if (finding.label == kUnsetDownloadTolerance) unset_downloads_.push_back(finding);
}

void RunningTest::add_refusal(const std::string& message) {
  run_.send(EventKind::Refusal, {.message = message});
  if (refusal_.empty()) refusal_ = fmt::format("not checked: {}\n", message);
}

std::string RunningTest::verdict(bool has_failed) {
  // Unset bytes in a test's results are the likeliest cause of a failure that nothing else explains.
  if (has_failed && findings_.empty() && refusal_.empty()) {
    for (Finding& finding : unset_downloads_) {
      finding.message += ", and the test then failed";
      finding.label = finding.sites.front().role;
      add_finding(std::move(finding));
    }
  }
  FindingLog log;
  for (const Finding& finding : findings_) log.accepts(finding);
  for (const Finding& finding : findings_) log.add(finding);
  std::string text;
  for (const ReportedFinding& reported : log.findings())
    text += finding_to_text(reported, log.sources(), false) + "\n";
  return text + refusal_;
}

}  // namespace warpfuzz::run
