#pragma once

#include "backend/emulator/checks/happens_before.hpp"
#include "backend/emulator/execution/access.hpp"

/// The order that mbarriers give. What arrives is gathered, and goes to the waiters only once its phase is
/// complete. Each `access` is to the mbarrier's bytes.
namespace warpfuzz::checks {

void initialise_mbarrier(const emulator::Access& access, uint32_t lane);
/// Gives the mbarrier that `lanes` use. It reports one that is not initialised, and then gives null, and one
/// whose initialisation races with the use.
MbarrierRecord* use_mbarrier(const emulator::Access& access, emulator::LaneMask lanes);
void complete_phase(HappensBefore& order, MbarrierRecord& mbarrier);
/// This is `fence.mbarrier_init`: a relaxed arrival will pass on that the mbarriers are ready.
void release_initialisations(emulator::Warp& warp, emulator::LaneMask lanes);
/// Adds to a `hang` what the mbarriers that a block waits for still lack, and says whether there are any.
bool describe_awaited_mbarriers(emulator::Block& block, Finding& finding);

}  // namespace warpfuzz::checks
