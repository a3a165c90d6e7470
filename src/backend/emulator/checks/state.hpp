#pragma once

#include "backend/emulator/checks/data_race.hpp"
#include "backend/emulator/checks/hang.hpp"
#include "backend/emulator/checks/happens_before.hpp"
#include "backend/emulator/checks/records.hpp"
#include "backend/emulator/checks/reporter.hpp"

/// What the checkers keep for a machine, a launch, a block and a warp. The emulator holds it, and knows
/// nothing of its meaning.
namespace warpfuzz::checks {

struct LaunchRecords {
  LaunchRecords(emulator::Launch& launch, const LaunchRequest& request)
      : order(request.shape.grid.volume()), races(launch, request.wants_footprint), hangs(launch) {}

  HappensBefore order;
  RaceDetector races;
  HangDetector hangs;
};

}  // namespace warpfuzz::checks
