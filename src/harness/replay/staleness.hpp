#pragma once

#include <string>
#include <string_view>

#include "cases/case_file.hpp"
#include "harness/workers/worker.hpp"
#include "warpfuzz/property.hpp"

namespace warpfuzz {

inline constexpr std::string_view kChangedInput =
    "the property no longer makes the same input from its choices";

inline constexpr std::string_view kSkippedReason =
    "it does not fit the --memory-cap or the device, or a known, suppressed or disabled fault cut it short";

/// Whether a case, run with its digest as the one expected, made another input than when it was saved.
bool is_stale(const CaseFile& saved, const Outcome& outcome);

/// Why this program cannot run a case: its target has gone, or no longer lists its device model. Empty if it
/// can.
std::string why_homeless(const CaseFile& saved);

/// Why the case cannot run on that target: it does not list the case's device model. Empty if it can.
std::string why_unlisted(const Property& target, const CaseFile& saved);

/// The name of the model that a case runs on unless one is pinned. Throws a `Refusal` if it has none here.
std::string own_device(const CaseFile& saved);

}  // namespace warpfuzz
