#pragma once

#include <cstdint>

#include "harness/session/session.hpp"
#include "harness/session/targets.hpp"

namespace warpfuzz {

/// For each target: replays its corpus, then has RapidCheck run `cases` fresh ones, up to the first new
/// failure.
void check_targets(Session& session, const Targets& targets, uint64_t cases);

}  // namespace warpfuzz
