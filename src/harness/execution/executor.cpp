#include "harness/execution/executor.hpp"

#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <memory>
#include <utility>

#include "cases/exceptions.hpp"
#include "cases/literals/held_literal.hpp"
#include "device/calling_thread.hpp"
#include "device/control.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "device/host_frames/throw_site.hpp"
#include "harness/export/exporter.hpp"
#include "model/draw_counts.hpp"
#include "reports/output/json.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"
#include "support/resident_bytes.hpp"

namespace warpfuzz {
namespace {

/// A host loop that keeps launching spends little host time, so the timeout alone would end it late.
constexpr uint64_t kBudgetsPerCase = 20;

constexpr uint64_t kLeastLeak = uint64_t{48} << 20;

/// Returns the fraction of the modelled device's memory that is allocated, touched or not.
double share_allocated() {
  size_t free = 1;
  size_t total = 1;
  cudaMemGetInfo(&free, &total);
  return 1 - static_cast<double>(free) / static_cast<double>(total);
}

std::function<void(std::string_view, std::string_view)> download_digester(SharedState& shared) {
  if (!shared.settings.digest_downloads) return nullptr;
  return [&shared](std::string_view name, std::string_view bytes) {
    shared.downloads.append(
        fmt::format("{:016x} {} {}\n", hash_bytes(0, bytes.data(), bytes.size()), bytes.size(), name));
  };
}

}  // namespace

Executor::Executor(const Property& target, const DeviceModel& device, SharedState& shared, Send send_message,
                   Accepts accepts, Coverage* coverage)
    : target_(&target),
      device_(device.name),
      shared_(shared),
      send_message_(std::move(send_message)),
      coverage_(coverage),
      gpu_(shared) {
  const ExecutionSettings& settings = shared.settings;
  if (settings.export_request.is_made()) exporter_ = std::make_unique<Exporter>(settings.export_request);
  device::configure(
      {.backend = {.model = device,
                   .devices = settings.gpus,
                   .checks = settings.checks,
                   .report_same_value_stores = settings.report_same_value_stores,
                   .memory_cap = settings.memory_cap,
                   .coverage = coverage,
                   .on_finding = [this](const Finding& finding) { send(finding); },
                   .accepts = std::move(accepts),
                   .on_tolerated = [this](const Finding& finding) { on_tolerated(finding); },
                   .on_printf =
                       [](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); },
                   .on_line = [this](std::string_view file, uint32_t line,
                                     bool reached) { unsent_lines_.add(file, line, reached); },
                   .on_mutant = [this](const Mutant& mutant, bool reached) { on_mutant(mutant, reached); },
                   .transcriber = exporter_ ? &exporter_->transcriber() : nullptr},
       .on_refusal = [this](const std::string& message) { refuse(message); },
       .on_device_work = [this](bool running) { on_device_work(running); },
       .on_launch =
           [this](const KernelInfo& kernel) {
             note_launch(kernel);
             return true;
           },
       .gpu = gpu_.options([this](const Finding& finding) { send(finding); }),
       .on_download = download_digester(shared),
       .counts_unset_downloads = shared.is_fork_server});
  gpu_.open();
  shared.baseline_bytes = resident_bytes(getpid()) + gpu_.driver_bytes();
}

Executor::~Executor() = default;

CaseReport Executor::run(const Script& script, const CaseRequest& request) {
  had_findings_ = false;
  shared_.fresh_case = script.choices.empty();
  DrawCounts counts;
  if (is_sampled(script)) counts.add_cases(1);
  CaseReport report = run_once(script, request, counts.cases() > 0 ? &counts : nullptr);
  report.is_fresh = script.choices.empty();
  if (counts.cases() > 0) send_draws(counts);
  const bool passed = report.status == CaseStatus::Ran && !had_findings_;
  // A second run would cost much, and would lose what the trace says of a user's files.
  const bool is_fresh = script.seed != 0 && !holds_literals(script.choices);
  if (passed && is_fresh && std::has_single_bit(++fresh_cases_)) require_repeatable(request);
  huge_allowance_.charge(report);
  if (!unsent_lines_.empty()) send_message_(MessageType::Lines, std::exchange(unsent_lines_, {}).encode());
  report.retiring = (shared_.settings.gpu && device_failed_) || has_leaked(report.status);
  return report;
}

/// Fresh cases are all alike, so the first may weigh more. A fuzzer's are not, since it starts with its
/// corpus.
bool Executor::is_sampled(const Script& script) {
  constexpr uint64_t kAllCountedUpTo = 1000;
  constexpr uint64_t kOneIn = 16;
  const bool fuzzes = coverage_ != nullptr;
  if (!fuzzes && !script.choices.empty()) return false;
  ++generated_cases_;
  return generated_cases_ % kOneIn == 0 || (!fuzzes && generated_cases_ <= kAllCountedUpTo);
}

RecorderSettings Executor::recorder_settings(const CaseRequest& request, DrawCounts* counts) {
  RecorderSettings settings = {device_, request.describe, shared_.settings.checks, request.expected,
                               [this](Finding finding) { on_property_finding(std::move(finding)); }};
  settings.large_bytes = gpu_.large_bytes();
  settings.counts = counts;
  settings.memory_cap = shared_.settings.memory_cap;
  settings.trace_element = [this](std::span<const std::byte> element, Finding& finding) {
    device::add_last_store(element, finding);
    if (exporter_) exporter_->transcriber().note_wrong_element(element);
  };
  settings.on_large = [this] { gpu_.allow_large_case(); };
  return settings;
}

CaseReport Executor::run_once(const Script& script, const CaseRequest& request, DrawCounts* counts) {
  reported_labels_.clear();
  cut_short_ = false;
  // Whether a saved case's bug is fixed depends on the kernels that this very case launches.
  if (request.describe) sent_kernels_.clear();
  RecorderSettings settings = recorder_settings(request, counts);
  const bool is_generated =
      script.choices.empty() || (coverage_ != nullptr && !request.expected && !request.describe);
  settings.affords_huge = !is_generated || !huge_allowance_.is_spent();
  CaseRecorder recorder(script, shared_.trace, std::move(settings));
  shared_.downloads.clear();
  gpu_.begin_case();
  ++shared_.cases_begun;
  const CaseStatus status = call_property(recorder, request);
  return forked_report_ ? *std::exchange(forked_report_, std::nullopt) : conclude(status);
}

CaseReport Executor::conclude(CaseStatus status) {
  const device::CaseSummary summary = device::end_case();
  std::fflush(stdout);
  if (!reached_mutants_.empty()) {
    send_message_(MessageType::ReachedMutants, {reinterpret_cast<const char*>(reached_mutants_.data()),
                                                reached_mutants_.size() * sizeof(MutantId)});
    reached_mutants_.clear();
  }
  device_failed_ = summary.device_failed;
  // Clears the error, which would hide a leak from `has_leaked`.
  if (summary.device_failed || summary.over_memory_cap) device::begin_case({});
  // A fault of a kind that is turned off still leaves the case unchecked.
  cut_short_ |= summary.device_failed || summary.abandoned_a_launch;
  const bool unchecked = summary.over_memory_cap || (cut_short_ && !had_findings_);
  if (unchecked && status != CaseStatus::Stale) status = CaseStatus::Skipped;
  return {.status = status,
          .launches = summary.launches,
          .warp_instructions = summary.warp_instructions,
          .sampling = summary.sampling,
          .cut_short = cut_short_,
          .kernel_seconds = summary.device_time.kernel_seconds,
          .copy_seconds = summary.device_time.copy_seconds};
}

void Executor::end_forked_case(CaseStatus status, ForkedCase& into) {
  into.report = conclude(status);
  // Unset bytes in a program's results are the likeliest cause of a failure that nothing else explains.
  if (status == CaseStatus::Rejected && !had_findings_) {
    for (Finding& finding : unset_downloads_) {
      finding.message += ", and the program then failed";
      finding.label = finding.sites.front().role;
      send(finding);
    }
  }
  if (had_findings_ && into.report.status == CaseStatus::Rejected) into.report.status = CaseStatus::Ran;
  into.had_findings = had_findings_;
  into.device_failed = device_failed_;
  into.kernels.clear();
  for (const KernelInfo* kernel : sent_kernels_) into.kernels.append(kernel->name + '\n');
  if (!unsent_lines_.empty()) send_message_(MessageType::Lines, unsent_lines_.encode());
  if (coverage_ != nullptr) {
    into.edges = coverage_->edges;
    into.comparisons.clear();
    const std::vector<Comparison>& samples = coverage_->comparisons;
    into.comparisons.append(
        {reinterpret_cast<const char*>(samples.data()), samples.size() * sizeof(Comparison)});
    into.probe.clear();
    if (coverage_->probe != nullptr) into.probe.append(coverage_->probe->encode());
  }
  into.has_ended = true;
}

void Executor::take_forked_case(const ForkedCase& from) {
  if (!from.has_ended) {
    shared_.on_device = false;
    send_message_(MessageType::Death, finding_to_json({.sites = {{.stack = stack_of(shared_.crash)}}}));
    forked_report_ = {.cut_short = true};
    had_findings_ = device_failed_ = true;
    return;
  }
  forked_report_ = from.report;
  had_findings_ = from.had_findings;
  device_failed_ = from.device_failed;
  if (coverage_ == nullptr) return;
  coverage_->edges = from.edges;
  const std::string_view samples = from.comparisons.view();
  coverage_->comparisons.resize(samples.size() / sizeof(Comparison));
  samples.copy(reinterpret_cast<char*>(coverage_->comparisons.data()), samples.size());
  if (coverage_->probe != nullptr) coverage_->probe->merge_encoded(from.probe.view());
}

CaseStatus Executor::call_property(CaseRecorder& recorder, const CaseRequest& request) {
  const uint64_t budget =
      std::min(shared_.settings.instruction_budget * request.budget_factor, request.budget_limit);
  device::CallStack thrown_at;
  try {
    device::begin_case({recorder.draw_schedule(), budget, recorder.settings().describe,
                        shared_.settings.sample_blocks, request.surveys_mutants, request.mutant});
    device::calling_thread().begin_case();
    Case c(recorder);
    device::call_noting_throws(
        [&] {
          set_up();
          target_->run(c);
        },
        thrown_at);
    return recorder.status();
  } catch (const CaseEnded&) {
    if (recorder.status() != CaseStatus::Ran) return recorder.status();
  } catch (...) {
    ExceptionOutcome outcome = outcome_of(std::current_exception(), std::move(thrown_at));
    if (outcome.skips_case) return CaseStatus::Skipped;
    if (outcome.refusal && !device::case_summary().explains_host_failures()) refuse(*outcome.refusal);
    if (outcome.crash) recorder.report(std::move(*outcome.crash));
  }
  cut_short_ = true;
  return recorder.status();
}

/// It is part of the worker's first case, so that a failure in it has a case to replay.
void Executor::set_up() {
  if (set_up_targets_.contains(target_)) return;
  if (target_->set_up) target_->set_up();
  set_up_targets_.insert(target_);
  baseline_share_ = share_allocated();
  shared_.baseline_bytes = resident_bytes(getpid()) + gpu_.driver_bytes();
}

void Executor::require_repeatable(const CaseRequest& request) {
  const Digest first = shared_.trace.digest;
  const std::unique_ptr<Coverage> covered =
      coverage_ != nullptr ? std::make_unique<Coverage>(*coverage_) : nullptr;
  const CaseStatus status =
      run_once({.choices = decode_choices(shared_.trace.choices.view())}, request).status;
  if (covered) *coverage_ = *covered;
  if (had_findings_ || status == CaseStatus::Skipped || shared_.trace.digest == first) return;
  refuse(std::string(kUnrepeatableMessage));
}

void Executor::on_property_finding(Finding finding) {
  if (device::case_summary().explains_host_failures()) {
    cut_short_ = true;
    return;
  }
  device::resolve_host_frames(finding);
  const SourceFrame* frame = blamed_frame(finding);
  if (!reported_labels_.emplace(finding.kind, finding.label, frame == nullptr ? 0 : frame->line).second)
    return;
  if (!finding.host_side && finding.kernel.empty()) {
    finding.kernel = device::last_kernel();
    finding.launch = device::last_launch_shape();
  }
  send(finding);
}

void Executor::on_tolerated(const Finding& finding) {
  if (finding.label == kUnsetDownloadTolerance) unset_downloads_.push_back(finding);
  send_message_(MessageType::Tolerated, finding_to_json(finding));
}

void Executor::on_mutant(const Mutant& mutant, bool reached) {
  if (sent_mutants_.insert(mutant.id).second) send_message_(MessageType::Mutant, encode_mutant(mutant));
  if (reached) reached_mutants_.push_back(mutant.id);
}

void Executor::on_device_work(bool running) {
  shared_.on_device.store(running, std::memory_order_relaxed);
  const device::CaseSummary summary = device::case_summary();
  if (!running || summary.warp_instructions / kBudgetsPerCase <= shared_.settings.instruction_budget) return;
  // Ends the case as a timeout would.
  shared_.crash.launched_too_much = true;
  std::raise(kTimeoutSignal);
}

void Executor::note_launch(const KernelInfo& kernel) {
  if (sent_kernels_.insert(&kernel).second)
    unsent_lines_.add({kernel.location.file, kernel.name, kernel.location.line}, true);
}

void Executor::send(const Finding& finding) {
  if (!shared_.settings.checks.has(finding.kind)) return;
  had_findings_ = true;
  send_message_(MessageType::Finding, finding_to_json(finding));
  try {
    if (exporter_) exporter_->offer(finding);
  } catch (const Refusal& refusal) {
    refuse(refusal.what());
  }
}

/// While fuzzing they go in batches, since each message takes the supervisor's time from the other jobs.
void Executor::send_draws(const DrawCounts& counts) {
  unsent_draws_.merge(counts);
  const auto now = std::chrono::steady_clock::now();
  if (coverage_ != nullptr && now < next_draws_) return;
  next_draws_ = now + std::chrono::milliseconds(100);
  send_message_(MessageType::Draws, std::exchange(unsent_draws_, {}).encode());
}

bool Executor::has_leaked(CaseStatus status) {
  // Allocations that nothing touches cost no host memory, but would make a later case's fail.
  if (share_allocated() > baseline_share_ + 1.0 / 16) return true;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_memory_check_ && status != CaseStatus::Skipped) return false;
  next_memory_check_ = now + std::chrono::milliseconds(5);
  return resident_bytes(getpid()) >
         shared_.baseline_bytes + std::max(shared_.settings.memory_cap / 4, kLeastLeak);
}

void Executor::refuse(const std::string& message) const {
  send_message_(MessageType::Refusal, message);
  _exit(2);
}

}  // namespace warpfuzz
