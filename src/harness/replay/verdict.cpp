#include "harness/replay/verdict.hpp"

#include <fmt/core.h>

#include "device/control.hpp"
#include "harness/session/targets.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

/// A failing case may have been cut short, so it may now make more of its input than it did; a case that ran
/// to its end may not. A case that fails now may be cut short itself.
bool is_stale(const CaseFile& saved, const Outcome& outcome) {
  if (outcome.report.status == CaseStatus::Stale) return true;
  if (!saved.digest || !outcome.findings.empty() || outcome.report.status == CaseStatus::Skipped)
    return false;
  return saved.signature.empty() ? outcome.digest.parts != saved.digest->parts
                                 : outcome.digest.parts < saved.digest->parts;
}

}  // namespace

Verdict judge_saved_case(const CaseFile& saved, Outcome& outcome) {
  if (is_stale(saved, outcome)) outcome.report.status = CaseStatus::Stale;
  switch (outcome.report.status) {
    case CaseStatus::Stale: return Verdict::Stale;
    case CaseStatus::Skipped: return Verdict::Skipped;
    case CaseStatus::Rejected: return Verdict::Rejected;
    case CaseStatus::Ran: break;
  }
  return outcome.findings.empty() ? Verdict::Passes : Verdict::Fails;
}

std::string why_unchecked(Verdict verdict) {
  switch (verdict) {
    case Verdict::Stale: return "is stale: the property no longer makes the same input from its choices";
    case Verdict::Skipped:
      return "was skipped: it does not fit the --memory-cap or the device, or a known, suppressed or "
             "disabled fault cut it short";
    case Verdict::Rejected: return "was rejected by a precondition";
    default: return "";
  }
}

void name_if_unchecked(Session& session, const std::string& path, Verdict verdict) {
  if (const std::string reason = why_unchecked(verdict); !reason.empty())
    session.console().warn(fmt::format("{} {}", path, reason));
}

std::string why_unrunnable(const CaseFile& saved) {
  try {
    return why_unlisted(target_named(saved.target), saved);
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
}

std::string why_unlisted(const Property& target, const CaseFile& saved) {
  const std::string device(saved.device.empty() ? "" : device::device_model_named(saved.device).name);
  if (!devices_of(target, device).empty()) return "";
  return fmt::format("{} does not list the device model {}", target.name, device);
}

std::string own_device(const CaseFile& saved) {
  if (saved.device.empty()) return devices_of(target_named(saved.target), "").front();
  return std::string(device::device_model_named(saved.device).name);
}

}  // namespace warpfuzz
