#pragma once

#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include <array>
#include <chrono>
#include "device/streams/graph.hpp"
#include "device/streams/pending_work.hpp"

namespace warpfuzz::device {

struct Stream;

/// These have the numbers of `cudaStreamCaptureMode`.
enum class CaptureMode : uint8_t { Global, ThreadLocal, Relaxed };

/// One run from `cudaStreamBeginCapture` to `cudaStreamEndCapture`.
struct Capture {
  GraphHandle graph = nullptr;
  CaptureMode mode = CaptureMode::Global;
  std::thread::id thread;
  std::vector<Stream*> streams;  ///< The first began it. Empty once it has ended.
  bool invalidated = false;
};

enum class StreamKind : uint8_t { Legacy, PerThread, Blocking, NonBlocking };

/// The bytes of a `cudaStreamAttrValue`.
using StreamAttribute = std::array<std::byte, 64>;

/// What decides whether a query is told that pending work is ready.
struct QueryState {
  std::chrono::steady_clock::time_point enqueued_at;
  Ticket refused_for;  ///< The count starts again once this is complete.
  int refusals = 0;
};

struct Stream {
  StreamKind kind = StreamKind::Legacy;
  int device = 0;
  QueueId queue = 0;
  int priority = 0;
  std::map<int, StreamAttribute> attributes;  ///< These are hints, kept to be read back.
  QueryState queries;
  Clock clock;  ///< Covers all that its next operation follows.
  /// The graphs that are launched into it use these queues, one graph after the other.
  std::vector<QueueId> branches;
  std::shared_ptr<Capture> capture;
  NodeList frontier;  ///< The dependencies of the next node that it captures. They may repeat.
  NodeHandle last_captured = nullptr;
};

/// A record copies its stream's clock, so a wait binds to the latest record at the time of the call.
struct Event {
  unsigned flags = 0;
  int device = 0;
  Clock clock;
  std::shared_ptr<Timestamp> time;  ///< It is null until the event is recorded.
  QueryState queries;
  std::shared_ptr<Capture> capture;  ///< It is set if the latest record was captured.
  NodeList frontier;
};

}  // namespace warpfuzz::device
