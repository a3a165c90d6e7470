#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "device/streams/graph.hpp"
#include "device/streams/timelines.hpp"

namespace warpfuzz::runtime {

struct Stream;

/// One run from `cudaStreamBeginCapture` to `cudaStreamEndCapture`.
struct Capture {
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread;
  std::vector<Stream*> streams;  ///< The first began it. Empty once it has ended.
  bool invalidated = false;
};

enum class StreamKind : uint8_t { Legacy, PerThread, Blocking, NonBlocking };

struct Stream {
  StreamKind kind = StreamKind::Legacy;
  TimelineId timeline = 0;
  int priority = 0;
  std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> attributes;  ///< Hints, kept to be read back.
  Clock clock;                       ///< Covers all that its next operation follows.
  std::vector<TimelineId> branches;  ///< For the graphs launched into it, one after the other.
  std::shared_ptr<Capture> capture;
  NodeList frontier;  ///< The dependencies of the next node that it captures. They may repeat.
};

/// A record copies its stream's clock, so a wait binds to the latest record at the time of the call.
struct Event {
  unsigned flags = 0;
  Clock clock;
  std::optional<uint64_t> nanoseconds;  ///< Empty until it is recorded.
  std::shared_ptr<Capture> capture;     ///< If its latest record was captured.
  NodeList frontier;
  std::shared_ptr<void> stamp;  ///< On a GPU: when it was really reached.
};

}  // namespace warpfuzz::runtime
