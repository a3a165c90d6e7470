#pragma once

#include <functional>
#include <memory>
#include <variant>
#include <vector>

#include "backend/backend.hpp"
#include "device/reporter.hpp"
#include "device/streams/clock.hpp"

namespace warpfuzz::device {

/// These have the numbers of `cudaMemcpyKind`.
enum class CopyKind : uint8_t { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice, Default };

/// A copy whose pointers are as the program gave them, and have yet to be checked.
struct Copy : CopyRequest {
  CopyKind kind = CopyKind::Default;
};

using Fill = FillRequest;

struct LaunchAttributes {
  bool cooperative = false;
  std::optional<Dim3> cluster;
  bool is_programmatic = false;  ///< The kernel may overlap the one before it in its stream.
};

/// A launch that the device model accepts.
struct Launch {
  KernelId kernel{};
  const void* host_stub = nullptr;
  LaunchShape shape;
  std::vector<std::byte> parameters;
  uint64_t max_resident_blocks = 1;
  LaunchAttributes attributes;
  int device = 0;
};

struct HostFunction {
  std::function<void()> run;
};

class RoutineMemory;

/// A routine of a closed library, which the host computes in place of that library's kernels.
struct Routine {
  std::function<void(RoutineMemory&)> compute;
  bool is_librarys = true;  ///< Otherwise it only moves an operand of a framework's operator.
};

/// The record of an event, which notes when its stream gets there.
struct EventRecord {
  std::shared_ptr<Timestamp> time;
};

struct GraphAllocation;

/// The start or end of a stream-ordered allocation. It conflicts with every use of the memory.
struct PoolEvent {
  DeviceAddress base = 0;
  uint64_t size = 0;
  bool frees = false;
  std::shared_ptr<GraphAllocation> of_graph;  ///< It keeps the address for the graph's later launches.
};

class ExecutableGraph;
struct GraphLaunch {
  std::shared_ptr<ExecutableGraph> graph;
};

using Action = std::variant<std::monostate, Copy, Fill, Launch, Routine, HostFunction, EventRecord, PoolEvent,
                            GraphLaunch>;

inline bool is_programmatic(const Action& action) {
  const auto* launch = std::get_if<Launch>(&action);
  return launch != nullptr && launch->attributes.is_programmatic;
}

/// Something to do in a stream, now or whenever its graph is launched.
struct Work {
  Action action;
  Call call;
};

/// The place of the next operation of a stream or of a graph's branch. Starting one adds it to `clock`.
struct StreamPosition {
  QueueId queue;
  Clock& clock;
  std::string_view description;  ///< A literal such as "a non-blocking stream".
  int device = 0;
  bool is_legacy = false;
  std::vector<Ticket> overlapped;  ///< A kernel here follows these only from its `griddepcontrol.wait` on.
};

}  // namespace warpfuzz::device
