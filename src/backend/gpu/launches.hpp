#pragma once

#include "backend/backend.hpp"
#include "backend/gpu/driver.hpp"

/// Launches and their tensor maps, in the driver's terms.
namespace warpfuzz::gpu {

/// A dependent kernel is launched as any other is, since the guards' own work lies between the two.
CUresult launch_kernel(CUfunction function, const LaunchRequest& request, const ClusterRules& rules,
                       CUstream stream, void** arguments);
void encode_for_card(const TensorMap& map, CUtensorMap* encoded);

}  // namespace warpfuzz::gpu
