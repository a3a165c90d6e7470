#pragma once

#include <link.h>

namespace warpfuzz::run {

/// If the library is NVRTC, sends each call of its `nvrtcGetCUBIN` through the stand-in driver. The loader
/// must have mapped the library, and have bound nothing to it yet.
void watch_nvrtc(const link_map& library);

}  // namespace warpfuzz::run
