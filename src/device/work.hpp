#pragma once

#include <driver_types.h>

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "backend/backend.hpp"
#include "device/reporter.hpp"

namespace warpfuzz::runtime {

/// Rows of `width` bytes.
struct Extent {
  uint64_t width = 0;
  uint64_t height = 1;
  uint64_t depth = 1;

  bool empty() const { return width == 0 || height == 0 || depth == 0; }
};

struct Pitched {
  DeviceAddress base = 0;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

struct Copy {
  Pitched to;
  Pitched from;
  Extent extent;
  cudaMemcpyKind kind = cudaMemcpyDefault;
};

struct Fill {
  Pitched to;
  Extent extent;
  uint32_t value = 0;
  uint32_t element_bytes = 1;
};

/// A launch that the device model accepts.
struct Launch {
  KernelId kernel{};
  const void* host_stub = nullptr;
  LaunchShape shape;
  std::vector<std::byte> parameters;
  uint64_t max_resident_blocks = 1;
  bool cooperative = false;
};

struct HostFunction {
  std::function<void()> run;
};

/// The start or end of a stream-ordered allocation. It conflicts with every use of the memory.
struct PoolEvent {
  DeviceAddress base = 0;
  uint64_t size = 0;
  bool frees = false;
  std::shared_ptr<void> lease;  ///< In a graph: keeps the memory for later launches.
};

class ExecutableGraph;
struct GraphLaunch {
  std::shared_ptr<const ExecutableGraph> graph;
};

using Action = std::variant<std::monostate, Copy, Fill, Launch, HostFunction, PoolEvent, GraphLaunch>;

/// Something to do in a stream, now or whenever its graph is launched.
struct Work {
  Action action;
  Call call;
};

}  // namespace warpfuzz::runtime
