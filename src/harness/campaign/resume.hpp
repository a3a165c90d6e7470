#pragma once

#include <map>
#include <string>

#include "harness/campaign/time_shares.hpp"
#include "harness/session/targets.hpp"

namespace warpfuzz {

/// Returns what each target yielded in the latest campaign under `out_folder` that gave it a turn, if that
/// was one of the last few. Damaged records are named. Throws a `NewerFormat` if one is of a later version.
std::map<std::string, Yield> latest_yields(const std::string& out_folder, const Targets& targets);

}  // namespace warpfuzz
