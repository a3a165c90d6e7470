#pragma once

namespace warpfuzz {

/// Frees the device buffers whose own `cudaFree` failed, as it does after a kernel has faulted. Call it once
/// that error has been cleared.
void free_abandoned_buffers();

}  // namespace warpfuzz
