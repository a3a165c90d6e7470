#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <string>
#include <tuple>

#include <memory>
#include "cases/script.hpp"
#include "harness/execution/forked_case.hpp"
#include "harness/execution/gpu_worker.hpp"
#include "harness/execution/huge_allowance.hpp"
#include "harness/workers/channel.hpp"
#include "harness/workers/shared_state.hpp"
#include "model/coverage.hpp"
#include "model/draw_counts.hpp"
#include "model/line_coverage.hpp"
#include "warpfuzz/property.hpp"

namespace warpfuzz {

class Exporter;

/// Runs cases inside a worker or a stock libFuzzer binary, and sends their findings as they come. It
/// configures the process's CUDA runtime, so there is only one.
class Executor {
 public:
  using Send = std::function<void(MessageType type, std::string_view payload)>;

  using Accepts = std::function<bool(const Finding& fault)>;

  /// `accepts` says whether to go on past a fault. `coverage` may be null.
  Executor(const Property& target, const DeviceModel& device, SharedState& shared, Send send_message,
           Accepts accepts, Coverage* coverage);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Chooses the target of the cases to come. What earlier cases have left on the device stays.
  void set_target(const Property& target) { target_ = &target; }

  /// The choices are left in the shared trace.
  CaseReport run(const Script& script, const CaseRequest& request);

  // These two describe the last case.
  bool had_findings() const { return had_findings_; }
  bool device_failed() const { return device_failed_; }

  /// A property may fork, and leave its case to the child. The child ends the case with the first of these.
  /// Its parent then calls the second, and returns.
  void end_forked_case(CaseStatus status, ForkedCase& into);
  void take_forked_case(const ForkedCase& from);
  /// Tells the supervisor of kernels that no case has launched yet.
  void add_unlaunched(const LineCoverage& kernels) { unsent_lines_.merge(kernels); }

  /// Tells the supervisor why the job cannot be done, and ends the process.
  [[noreturn]] void refuse(const std::string& message) const;

 private:
  CaseReport run_once(const Script& script, const CaseRequest& request, DrawCounts* counts = nullptr);
  CaseReport conclude(CaseStatus status);
  void on_tolerated(const Finding& finding);
  void on_mutant(const Mutant& mutant, bool reached);
  bool is_sampled(const Script& script);
  CaseStatus call_property(CaseRecorder& recorder, const CaseRequest& request);
  RecorderSettings recorder_settings(const CaseRequest& request, DrawCounts* counts);
  void set_up();
  void require_repeatable(const CaseRequest& request);
  void on_property_finding(Finding finding);
  void on_device_work(bool running);
  void note_launch(const KernelInfo& kernel);
  void send(const Finding& finding);
  void send_draws(const DrawCounts& counts);
  bool has_leaked(CaseStatus status);

  const Property* target_;
  std::string_view device_;
  SharedState& shared_;
  Send send_message_;
  Coverage* coverage_;
  GpuWorker gpu_;
  std::unique_ptr<Exporter> exporter_;

  LineCoverage unsent_lines_;
  DrawCounts unsent_draws_;
  std::chrono::steady_clock::time_point next_draws_;
  std::set<const Property*> set_up_targets_;
  bool had_findings_ = false;
  bool device_failed_ = false;
  bool cut_short_ = false;
  std::optional<CaseReport> forked_report_;
  std::vector<Finding> unset_downloads_;
  /// Each entry is a finding's kind, label and line.
  std::set<std::tuple<FindingKind, std::string, uint32_t>> reported_labels_;
  std::set<const KernelInfo*> sent_kernels_;
  std::set<MutantId> sent_mutants_;
  std::vector<MutantId> reached_mutants_;
  uint64_t fresh_cases_ = 0;
  HugeAllowance huge_allowance_;
  uint64_t generated_cases_ = 0;
  double baseline_share_ = 0;
  std::chrono::steady_clock::time_point next_memory_check_;
};

}  // namespace warpfuzz
