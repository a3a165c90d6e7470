#pragma once

#include <cstdint>

#include "harness/session/session.hpp"
#include "harness/session/targets.hpp"

namespace warpfuzz {

/// Replays each target's corpus, and then has RapidCheck run `cases` fresh cases of it, up to the first new
/// failure.
void check_targets(Session& session, const Targets& targets, uint64_t cases);

}  // namespace warpfuzz
