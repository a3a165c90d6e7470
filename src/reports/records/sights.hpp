#pragma once

#include <vector>

#include "reports/records/reader.hpp"

namespace warpfuzz {

using Sights = std::vector<const StoredFinding*>;

/// Sorts sights into bugs, by target and signature, and keeps their order within each. The races of one
/// missing barrier are one bug, whichever of them a run met first. So are a sight whose signature is only a
/// blamed line, and the next one there with the same callers.
std::vector<Sights> group_sights(const Sights& oldest_first);

}  // namespace warpfuzz
