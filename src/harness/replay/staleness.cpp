#include "harness/replay/staleness.hpp"

#include <fmt/core.h>

#include "device/control.hpp"
#include "harness/session/targets.hpp"
#include "support/errors.hpp"

namespace warpfuzz {

/// A failing case may have been cut short, so it may now make more of its input than it did; a case that ran
/// to its end may not. A case that fails now may be cut short itself.
bool is_stale(const CaseFile& saved, const Outcome& outcome) {
  if (outcome.report.status == CaseStatus::Stale) return true;
  if (!saved.digest || !outcome.findings.empty() || outcome.report.status == CaseStatus::Skipped)
    return false;
  return saved.signature.empty() ? outcome.digest.parts != saved.digest->parts
                                 : outcome.digest.parts < saved.digest->parts;
}

std::string why_homeless(const CaseFile& saved) {
  try {
    return why_unlisted(target_named(saved.target), saved);
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

std::string why_unlisted(const Property& target, const CaseFile& saved) {
  const std::string device(saved.device.empty() ? "" : runtime::device_model_named(saved.device).name);
  if (!devices_of(target, device).empty()) return "";
  return fmt::format("{} does not list the device model {}", target.name, device);
}

std::string own_device(const CaseFile& saved) {
  if (saved.device.empty()) return devices_of(target_named(saved.target), "").front();
  return std::string(runtime::device_model_named(saved.device).name);
}

}  // namespace warpfuzz
