#include "cuda/runtime_api/refusal.hpp"

/// A static runtime may be newer than the stand-in. The auditor sends each function that the stand-in lacks
/// here, with its name, which lasts as long as the process.
extern "C" cudaError_t cudaRefuseByName(const char* name) { return warpfuzz::runtime_api::refuse_call(name); }
