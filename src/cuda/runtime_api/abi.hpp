#pragma once

#include "cuda/runtime_api/api.hpp"

/// Defines the exported function `symbol` under another C++ name, since the headers of the toolkit at hand
/// may declare it with other parameters or rename it with a macro.
#define WARPFUZZ_EXPORT_AS(symbol, name, ...)    \
  cudaError_t name(__VA_ARGS__) __asm__(symbol); \
  cudaError_t name(__VA_ARGS__)
