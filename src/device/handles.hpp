#pragma once

#include <cstdint>

// The runtime API and the driver API share these types, and neither defines them.
struct CUctx_st;
struct CUstream_st;
struct CUevent_st;
struct CUgraph_st;
struct CUgraphNode_st;
struct CUgraphExec_st;
struct CUmemPoolHandle_st;

namespace warpfuzz::device {

using ContextHandle = CUctx_st*;
using StreamHandle = CUstream_st*;
using EventHandle = CUevent_st*;
using GraphHandle = CUgraph_st*;
using NodeHandle = CUgraphNode_st*;
using ExecutableHandle = CUgraphExec_st*;
using PoolHandle = CUmemPoolHandle_st*;

/// The numbers of the handles that stand for a default stream.
inline constexpr uintptr_t kLegacyStream = 1;
inline constexpr uintptr_t kPerThreadStream = 2;

inline bool is_default_stream(StreamHandle stream) {
  return reinterpret_cast<uintptr_t>(stream) <= kPerThreadStream;
}

/// Handles are numbers that are never used twice, so a stale one is always noticed.
inline void* new_handle() {
  static uintptr_t last = 0x1000;
  return reinterpret_cast<void*>(last += 0x10);
}

}  // namespace warpfuzz::device
