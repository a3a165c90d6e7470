#pragma once

#include "device/modules/registry.hpp"
#include "model/line_coverage.hpp"

namespace warpfuzz::device {

/// The user's kernels in `binary` that `launched` lacks, with their lines, none of which is reached. It reads
/// the PTX for `architecture`, and makes no CUDA call.
LineCoverage unlaunched_kernels(const FatBinary& binary, int architecture, const LineCoverage& launched);

/// Whether `launched` has some kernel of `binary`.
bool is_in_use(const FatBinary& binary, const LineCoverage& launched);

}  // namespace warpfuzz::device
