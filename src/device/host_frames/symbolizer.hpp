#pragma once

#include "model/finding.hpp"

namespace warpfuzz::device {

/// Turns each site's `host_addresses` into source frames of the code under test. The frames of warpfuzz, of
/// the launch stubs that nvcc writes and of whatever called `main` or a property are left out.
void resolve_host_frames(Finding& finding);

}  // namespace warpfuzz::device
