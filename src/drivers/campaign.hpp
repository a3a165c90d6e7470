#pragma once

#include <cstdint>

#include "drivers/session.hpp"
#include "drivers/targets.hpp"

namespace warpfuzz {

struct CampaignSettings {
  double seconds = 0;
  uint64_t jobs = 1;
  bool stop_at_first = false;
  bool resume = true;  ///< Start from the corpus that earlier campaigns left under `--out`.
};

/// Fuzzes the targets in turns until the time is up or the user interrupts, and prints a result for each.
void run_campaign(Session& session, const Targets& targets, const CampaignSettings& settings);

}  // namespace warpfuzz
