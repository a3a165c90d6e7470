#pragma once

#include "device/streams/dispatcher.hpp"
#include "device/streams/graph.hpp"

namespace warpfuzz::device {

/// Submits the nodes of a graph, after its earlier launches in any stream. Branches of the graph take their
/// queues from `branches`, which grows if it must, and which the stream's next graph can use again.
void launch_graph(ExecutableGraph& graph, StreamPosition position, std::vector<QueueId>& branches,
                  PendingWork& pending, Dispatcher& dispatcher);

}  // namespace warpfuzz::device
