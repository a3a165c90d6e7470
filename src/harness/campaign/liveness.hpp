#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "reports/records/records.hpp"

namespace warpfuzz {

enum class RunState : uint8_t { Running, Ended, Interrupted, Killed };

std::string_view name_of(RunState state);

/// A campaign rewrites its record every few seconds. One that cannot be seen from here, and has not done so
/// for this long, counts as killed.
inline constexpr double kLongestSilenceSeconds = 120;

/// Returns the fields of a run's `extra` that tell this process from every other, on any machine and at any
/// time.
JsonFields own_identity();

/// `now` is in seconds since 1970.
RunState state_of(const RunRecord& run, double now);

}  // namespace warpfuzz
