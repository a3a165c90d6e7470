#pragma once

#include <string>

#include "cases/case_file.hpp"
#include "harness/workers/shared_state.hpp"
#include "warpfuzz/property.hpp"

/// These rules say what the supervisor sends to a GPU, and what it allows a worker there.
namespace warpfuzz {

// These say whether something is known to hang, while the user has not allowed that on a GPU.
bool is_withheld(const ExecutionSettings& settings, const Property& target);
bool is_withheld(const ExecutionSettings& settings, const CaseFile& saved);
bool is_withheld(const ExecutionSettings& settings, const Finding& finding);

inline constexpr std::string_view kWithheldReason =
    "it may hang a GPU, and goes to one only with --allow-hangs";

/// Returns the settings of a new worker. Threads take the GPUs in turn and keep them, so a job shrinks a
/// failure on the card that found it. Throws a `Refusal` if the target is withheld.
ExecutionSettings settings_for_worker(ExecutionSettings settings, const std::string& target);

/// `CaseLimits` holds the limits of the case that a worker is running.
struct CaseLimits {
  double host_seconds;
  /// This limit is for a driver that never returns; the worker's own watchdog sees to kernels.
  double device_seconds;
  uint64_t memory_cap;
};
CaseLimits limits_of_case(const SharedState& state, double timeout_seconds);

}  // namespace warpfuzz
