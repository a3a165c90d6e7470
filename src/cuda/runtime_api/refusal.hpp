#pragma once

#include <driver_types.h>

#include <string_view>

namespace warpfuzz::runtime_api {

/// Refuses a function that warpfuzz does not implement.
cudaError_t refuse_call(std::string_view api);

}  // namespace warpfuzz::runtime_api

/// The caller's arguments are never read, so one signature serves for all.
#define WARPFUZZ_REFUSE(symbol, name) \
  extern "C" cudaError_t symbol() { return warpfuzz::runtime_api::refuse_call(name); }
