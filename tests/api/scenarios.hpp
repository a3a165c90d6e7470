#pragma once

#include <cuda_runtime_api.h>

#include "checks/scenario.hpp"
#include "warpfuzz/case.hpp"

/// The checkers' scenarios, run through the public API.
namespace warpfuzz::testing {

/// Those that have a faulty twin.
std::vector<Scenario> twin_scenarios();

/// Launches one of the scenario's kernels on neighbouring sub-allocations of one pool, and compares nothing.
void run_in_pool(Case& c, const Scenario& scenario, Kernel kernel);

cudaError_t launch(const Scenario& scenario, Kernel kernel, Data data);

}  // namespace warpfuzz::testing
