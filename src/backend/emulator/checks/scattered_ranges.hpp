#pragma once

#include <span>
#include <vector>

#include "backend/backend.hpp"

namespace warpfuzz::checks {

/// The same bytes as `ranges`, which are of one kind and in the order of their addresses, with a mask for
/// each aligned window that they touch in part. Launches that scatter over one array thus cut it at the
/// same places. Stripes, and memory that the host can reach, stay as they are.
std::vector<TouchedRange> as_masks(std::span<const TouchedRange> ranges);

}  // namespace warpfuzz::checks
