#pragma once

#include <span>

#include "backend/backend.hpp"

namespace warpfuzz::device {

/// Puts ranges in sub-allocations under their pools' addresses, as a launch's footprint has them. So work on
/// a pool, on a part and on the part's next tenant can all be seen to conflict.
void move_to_pools(Backend& backend, std::span<TouchedRange> ranges);

}  // namespace warpfuzz::device
