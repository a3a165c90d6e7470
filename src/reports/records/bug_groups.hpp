#pragma once

#include <vector>

#include "reports/records/reader.hpp"

namespace warpfuzz {

using StoredFindings = std::vector<const StoredFinding*>;

/// Sorts records into bugs, by target and signature, and keeps their order within each. The races of one
/// missing barrier are one bug, whichever of them a run met first. So are a record whose signature is only a
/// blamed line, and the next one there with the same callers.
std::vector<StoredFindings> group_by_bug(const StoredFindings& oldest_first);

}  // namespace warpfuzz
