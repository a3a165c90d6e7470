#pragma once

#include "backend/emulator/checks/cycles.hpp"
#include "backend/emulator/checks/data_race.hpp"
#include "backend/emulator/checks/hang.hpp"
#include "backend/emulator/checks/happens_before.hpp"
#include "backend/emulator/checks/records.hpp"
#include "backend/emulator/checks/reporter.hpp"
#include "backend/emulator/checks/store_log.hpp"
#include "support/random.hpp"

/// What the checkers keep for a machine, a launch, a block and a warp. The emulator holds it, and knows
/// nothing of its meaning.
namespace warpfuzz::checks {

struct LaunchRecords {
  LaunchRecords(emulator::Launch& launch, const LaunchRequest& request, StoreLog* log)
      : order(request.shape.grid.volume(), request.cluster.value_or(Dim3{}).volume() > 1),
        races(launch, request.is_dependent && request.wants_footprint),
        hangs(launch),
        store_log(log) {}

  HappensBefore order;
  RaceDetector races;
  HangDetector hangs;
  CycleDetector cycles;
  StoreLog* store_log;  ///< It is null unless the case is being described.
  Random terms{0};      ///< It gives `Shadow::terms`.
  std::unordered_map<const emulator::Page*, StoredMarks> stored_marks;
};

}  // namespace warpfuzz::checks
