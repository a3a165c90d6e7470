#include "harness/workers/gpu_rules.hpp"

#include <algorithm>
#include <atomic>
#include <limits>

#include "harness/session/targets.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

constexpr double kKernelTimeoutsPerCase = 30;
/// Compiling a large module's PTX takes minutes.
constexpr double kLeastDeviceSeconds = 600;

bool keeps_hangs_away(const ExecutionSettings& settings) {
  return settings.gpu && !settings.gpu->allow_hangs;
}

}  // namespace

bool is_withheld(const ExecutionSettings& settings, const Property& target) {
  return keeps_hangs_away(settings) && target.may_hang;
}

/// A misused barrier or warp mask may well be a hang on hardware.
bool is_withheld(const ExecutionSettings& settings, const CaseFile& saved) {
  const std::optional<FindingKind> kind = kind_in_signature(saved.signature);
  return keeps_hangs_away(settings) && (kind == FindingKind::Hang || kind == FindingKind::SyncMisuse);
}

bool is_withheld(const ExecutionSettings& settings, const Finding& finding) {
  return keeps_hangs_away(settings) && finding.kind == FindingKind::Hang && !finding.host_side;
}

ExecutionSettings settings_for_worker(ExecutionSettings settings, const std::string& target) {
  if (!settings.gpu) return settings;
  if (is_withheld(settings, target_named(target))) throw Refusal(std::string(kWithheldReason));
  static std::atomic<uint32_t> threads = 0;
  thread_local const uint32_t turn = threads++;
  settings.gpu->settings.ordinal = static_cast<int>(turn % settings.gpu->cards);
  return settings;
}

CaseLimits limits_of_case(const SharedState& state, double timeout_seconds) {
  const ExecutionSettings& settings = state.settings;
  if (!settings.gpu) return {timeout_seconds, std::numeric_limits<double>::infinity(), settings.memory_cap};
  const double device_seconds =
      std::max(kKernelTimeoutsPerCase * settings.gpu->settings.kernel_timeout, kLeastDeviceSeconds);
  if (!state.large_case) return {timeout_seconds, device_seconds, settings.memory_cap};
  return {timeout_seconds * kLargeTimeFactor, device_seconds * kLargeTimeFactor,
          settings.gpu->large_memory_cap};
}

}  // namespace warpfuzz
