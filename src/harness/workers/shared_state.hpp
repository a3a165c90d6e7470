#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "backend/backend.hpp"
#include "cases/recorder.hpp"
#include "cases/trace.hpp"
#include "harness/export/request.hpp"
#include "harness/workers/crash_record.hpp"
#include "harness/workers/features.hpp"
#include "harness/workers/gpu_use.hpp"

namespace warpfuzz {

/// A worker's arguments are this word, its target, its device model and its parent's process id.
inline constexpr std::string_view kWorkerArgument = "--warpfuzz-worker";
inline constexpr int kChannelDescriptor = 3;
inline constexpr int kSharedStateDescriptor = 4;

inline constexpr std::string_view kUnrepeatableMessage =
    "the property made different inputs from equal choices; its input must come from its draws alone, and "
    "not from "
    "a clock, an address, another random generator or an earlier case";

/// `ExecutionSettings` applies to every case that a command runs.
struct ExecutionSettings {
  CheckSet checks;
  int gpus = 1;  ///< How many devices the emulator models.
  bool report_same_value_stores = false;
  uint64_t memory_cap = BackendOptions{}.memory_cap;
  uint64_t instruction_budget = CaseSettings{}.instruction_budget;
  uint64_t sample_blocks = 0;
  bool measure_coverage = false;  ///< A given case leaves its own coverage in `SharedState::seen`.
  bool digest_downloads = false;  ///< A case leaves a line for each in `SharedState::downloads`.
  std::optional<GpuUse> gpu;      ///< This is empty on the emulator.
  ExportRequest export_request;
};

/// `CaseRequest` says how to run one case.
struct CaseRequest {
  bool describe = false;
  std::optional<Digest> expected;
  uint64_t budget_factor = 1;
  uint64_t budget_limit = UINT64_MAX;  ///< This lowers the instruction budget.
  bool surveys_mutants = false;
  MutantId mutant = 0;
};

struct FuzzRequest {
  uint32_t seed = 1;
  /// The worker counts this down with each case, and reports the last one.
  uint64_t cases_to_report = UINT64_MAX;
  double cost_ceiling = 5e7;  ///< No case is grown past about this many warp instructions.
};

/// `CaseCosts` holds the most that cases have taken, of those that ran to their end.
struct CaseCosts {
  double seconds = 0;
  uint64_t warp_instructions = 0;

  void raise_to(const CaseCosts& other) {
    *this = {std::max(seconds, other.seconds), std::max(warp_instructions, other.warp_instructions)};
  }
};

struct CaseReport {
  CaseStatus status = CaseStatus::Ran;
  uint64_t launches = 0;
  uint64_t warp_instructions = 0;
  Sampling sampling;
  bool is_fresh = false;  ///< The generators drew the case from a seed alone, and no mutation made it.
  bool new_coverage = false;
  /// A fault or a crash kept some of the case from being checked. It counts as skipped unless it has a new
  /// finding.
  bool cut_short = false;
  bool retiring = false;  ///< The worker has leaked or lost its GPU, and runs no more cases.
  // A GPU was busy this long with a case that was run to be described.
  double kernel_seconds = 0;
  double copy_seconds = 0;
};

/// `SharedState` is the memory that a worker and its supervisor both map. It outlasts the worker. Plain
/// members belong to whichever side's turn it is.
struct SharedState {
  ExecutionSettings settings;
  bool is_interpreter = false;  ///< The worker is Python under the auditor, and not the supervisor's program.
  bool is_fork_server = false;  ///< The worker is a user's program under the auditor.
  CaseRequest request;
  FuzzRequest fuzz;
  CaseReport report;
  CrashRecord crash;
  CaseCosts peak_costs;  ///< The worker raises these while it fuzzes.

  std::atomic<uint64_t> cases_begun = 0;
  std::atomic<pid_t> case_process = 0;  ///< A fork server's child, while there is one.
  std::atomic<bool> on_device = false;
  /// A Python worker is importing or compiling, which counts against no limit of the case.
  std::atomic<bool> is_compiling = false;
  std::atomic<bool> large_case = false;
  std::atomic<bool> fresh_case = false;
  std::atomic<bool> report_next_case = false;
  std::atomic<uint64_t> baseline_bytes = 0;  ///< This is resident memory that is no case's.

  /// This counts the cases that fuzzing has not reported one by one, by whether they were fresh and by
  /// `CaseStatus`.
  std::array<std::array<std::atomic<uint64_t>, 4>, 2> quiet_cases{};
  std::atomic<uint64_t> quiet_launches = 0;
  SharedSampling quiet_sampling;

  SeenCoverage seen;
  Trace trace;
  AppendBuffer<size_t{1} << 20> downloads;
};

}  // namespace warpfuzz
