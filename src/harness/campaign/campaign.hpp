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
  /// The corpus under `--out` may take this many bytes, which the targets share equally.
  uint64_t disk_cap = uint64_t{1} << 30;
  bool stop_at_first = false;
  bool resume = true;  ///< The campaign starts from the cases that earlier ones left under `--out`.
  /// These are the yields that earlier campaigns measured, by target.
  std::map<std::string, Yield> yields;
};

/// Fuzzes the targets in turns until the time is up or the user interrupts, and prints a result for each.
void run_campaign(Session& session, const Targets& targets, const CampaignSettings& settings);

}  // namespace warpfuzz
