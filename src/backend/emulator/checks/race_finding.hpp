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
  MissingFence,  ///< They are ordered, but the later one uses the asynchronous proxy, and no proxy fence lies
                 ///< between.
  MisplacedFence,  ///< The same, but the thread that issues it has a fence of its own.
};

/// Gives the place and the thread of an access, in a launch that `warp` is part of.
Site site_of(std::string role, const emulator::Warp& warp, Stamp stamp);
Place place_of(const emulator::Launch& launch, Stamp stamp);
/// Such as "write" or "unfinished read by a bulk store".
std::string describe_access(const emulator::Launch& launch, Stamp stamp);
/// Says what completes asynchronous work.
std::string_view remedy_for(const emulator::Launch& launch, Stamp work);

/// Reports two accesses to `address`, unless a tolerance lets them through. `own` is the later, and is by
/// `warp`.
void report_race(const emulator::Warp& warp, const StampFormat& format, Stamp own, Stamp other,
                 uint64_t address, Conflict conflict);

}  // namespace warpfuzz::checks
