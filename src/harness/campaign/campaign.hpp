#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "harness/campaign/time_shares.hpp"
#include "harness/session/session.hpp"
#include "harness/session/targets.hpp"

namespace warpfuzz {

struct CampaignSettings {
  double seconds = 600;
  uint64_t jobs = 1;
  uint64_t disk_cap = uint64_t{1} << 30;  ///< For the corpus under `--out`, in equal parts for the targets.
  bool stop_at_first = false;
  bool resume = true;                   ///< Start from the cases that earlier campaigns left under `--out`.
  std::map<std::string, Yield> yields;  ///< What they learnt of each target.
};

/// Fuzzes the targets in turns until the time is up or the user interrupts, and prints a result for each.
void run_campaign(Session& session, const Targets& targets, const CampaignSettings& settings);

}  // namespace warpfuzz
