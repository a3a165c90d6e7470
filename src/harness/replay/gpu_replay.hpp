#pragma once

#include <string>

#include "harness/replay/case_sources.hpp"
#include "harness/workers/runner.hpp"

/// This file holds what is special about running saved cases on a GPU.
namespace warpfuzz {

/// Says whether a saved case must be kept from the GPU. If so, it is named.
bool withhold(Session& session, const LoadedCase& loaded);

/// A GPU guards one end of each allocation. If a case that once failed has just passed there, this runs it
/// with the other end guarded, and returns that outcome if it fails.
Outcome or_at_other_end(Runner& runner, const std::string& device, Outcome passed);

/// Prints and lists how a saved case went on a GPU: whether its finding is confirmed, and its times.
void tell_gpu_verdict(Session& session, const LoadedCase& loaded, const Outcome& outcome, double seconds);

}  // namespace warpfuzz
