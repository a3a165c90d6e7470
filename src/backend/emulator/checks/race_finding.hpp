#pragma once

#include "backend/emulator/checks/stamp.hpp"
#include "backend/emulator/execution/warp.hpp"

namespace warpfuzz::checks {

/// Why two accesses race.
enum class Conflict : uint8_t {
  Unordered,
  NotAcquired,   ///< A flag orders them, but the reader has not acquired it.
  NonCoherent,   ///< They are ordered, but the reader goes through a cache that nothing refreshes.
  EqualStores,   ///< They are unordered, but every store leaves the same value.
  Guess,         ///< One is atomic, and the other is a plain load that only guesses the value for a
                 ///< compare-and-swap.
  Acknowledged,  ///< A store follows a load by way of a flag that had no fence before it.
  Lockstep,      ///< A store follows a load by another lane of its warp, in a kernel of Triton's.
};

/// Reports two accesses to `address`, unless a tolerance lets them through. `own` is an access by `warp`.
void report_race(const emulator::Warp& warp, const StampFormat& format, Stamp own, Stamp other,
                 uint64_t address, Conflict conflict);

}  // namespace warpfuzz::checks
