#include "device/streams/streams.hpp"

#include <algorithm>

#include "device/calling_thread.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::runtime {
namespace {

using Patience = HostFunctions::Patience;

Lane lane_of(Stream& stream) {
  switch (stream.kind) {
    case StreamKind::Legacy: return {stream.timeline, stream.clock, "the legacy default stream", true};
    case StreamKind::PerThread: return {stream.timeline, stream.clock, "a per-thread default stream"};
    case StreamKind::Blocking: return {stream.timeline, stream.clock, "a blocking stream"};
    case StreamKind::NonBlocking: break;
  }
  return {stream.timeline, stream.clock, "a non-blocking stream"};
}

}  // namespace

Streams::Streams(Device& device, Graphs& graphs)
    : device_(device),
      captures_(graphs),
      legacy_{.timeline = device.timelines().add()},
      host_functions_(device) {}

cudaStream_t Streams::create(StreamKind kind, int priority) {
  auto* handle = static_cast<cudaStream_t>(new_handle());
  streams_.emplace(handle, Stream{.kind = kind, .timeline = device_.timelines().add(), .priority = priority});
  return handle;
}

void Streams::destroy(cudaStream_t stream) {
  const auto found = streams_.find(stream);
  require(found != streams_.end(), cudaErrorInvalidResourceHandle);
  captures_.leave(found->second);
  streams_.erase(found);
}

Stream* Streams::find(cudaStream_t handle) {
  CallingThread& thread = calling_thread();
  if (handle == nullptr) handle = thread.defaults_to_own_stream ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle == cudaStreamLegacy) return &legacy_;
  if (handle == cudaStreamPerThread) {
    if (!streams_.contains(thread.own_stream))
      destroy_at_thread_exit(thread.own_stream = create(StreamKind::PerThread));
    handle = thread.own_stream;
  }
  const auto found = streams_.find(handle);
  return found == streams_.end() ? nullptr : &found->second;
}

Stream& Streams::stream(cudaStream_t handle) {
  Stream* found = find(handle);
  require(found != nullptr, cudaErrorInvalidResourceHandle);
  return *found;
}

cudaEvent_t Streams::create_event(unsigned flags) {
  return events_.emplace(static_cast<cudaEvent_t>(new_handle()), Event{.flags = flags}).first->first;
}

void Streams::destroy(cudaEvent_t event) {
  require(events_.erase(event) == 1, cudaErrorInvalidResourceHandle);
}

Event& Streams::event(cudaEvent_t handle) {
  const auto found = events_.find(handle);
  require(found != events_.end(), cudaErrorInvalidResourceHandle);
  return found->second;
}

void Streams::destroy_all() {
  captures_.abandon_all();
  streams_.clear();
  events_.clear();
}

void Streams::begin_case() {
  host_functions_.finish_all(Patience::Endless);
  captures_.abandon_all();
  blocking_work_ = {};
}

/// The legacy stream and the blocking streams, per-thread ones included, wait for each other's earlier work.
void Streams::order_after_defaults(Stream& stream) {
  if (stream.kind == StreamKind::Legacy) captures_.check_legacy_use();
  finished_.wait(runtime_mutex(), [&] {
    if (stream.kind != StreamKind::NonBlocking)
      stream.clock.join(stream.kind == StreamKind::Legacy ? blocking_work_ : legacy_.clock);
    return !follows_host_function(stream.clock);
  });
  if (stream.kind == StreamKind::Legacy) blocking_work_ = {};
  device_.timelines().clear_if_complete(stream.clock);
  device_.timelines().clear_if_complete(blocking_work_);
}

void Streams::await_predecessors(Stream& stream, Patience patience) {
  order_after_defaults(stream);
  while (host_functions_.finish(stream.clock, patience)) order_after_defaults(stream);
}

void Streams::publish(const Stream& stream) {
  if (stream.kind == StreamKind::Blocking || stream.kind == StreamKind::PerThread)
    blocking_work_.join(stream.clock);
}

bool Streams::follows_host_function(const Clock& clock) const {
  return std::ranges::any_of(unfinished_, [&](Moment moment) { return clock.covers(moment); });
}

/// Holding a host function back serves only to find races.
bool Streams::is_held_back(const Work& work) {
  return std::holds_alternative<HostFunction>(work.action) && device_.finds_stream_races();
}

void Streams::submit(Stream& stream, Work work, Waiting waiting) {
  if (stream.capture != nullptr) {
    if (waiting == Waiting::AsSyncCall)
      Captures::invalidate(*stream.capture, cudaErrorStreamCaptureUnsupported);
    captures_.add(stream, std::move(work));
    return;
  }
  const ScopeExit note([this] { host_functions_.note_submission(); });
  if (is_held_back(work)) {
    order_after_defaults(stream);
    host_functions_.hold(std::move(std::get<HostFunction>(work.action)), work.call, lane_of(stream));
    publish(stream);
    return;
  }
  await_predecessors(stream, waiting == Waiting::AsSyncCall ? Patience::Endless : Patience::Limited);
  const bool may_unlock =
      std::holds_alternative<HostFunction>(work.action) || std::holds_alternative<GraphLaunch>(work.action);
  if (may_unlock) {
    unfinished_.push_back(device_.timelines().advance(stream.timeline, stream.clock));
    publish(stream);
  }
  const ScopeExit finish([&] {
    publish(stream);
    if (!may_unlock) return;
    std::erase_if(unfinished_, [&](Moment moment) { return moment.timeline == stream.timeline; });
    finished_.notify_all();
  });
  Branches branches{stream};
  execute(work, lane_of(stream), waiting, branches);
}

void Streams::execute(const Work& work, Lane lane, Waiting waiting, Branches& branches) {
  if (device_.sticky_error() != cudaSuccess) return;
  if (const auto* copy = std::get_if<Copy>(&work.action)) device_.execute(*copy, work.call, lane, waiting);
  if (const auto* fill = std::get_if<Fill>(&work.action)) device_.execute(*fill, work.call, lane, waiting);
  if (const auto* launch = std::get_if<Launch>(&work.action)) device_.execute(*launch, work.call, lane);
  if (const auto* event = std::get_if<PoolEvent>(&work.action)) device_.execute(*event, work.call, lane);
  if (const auto* function = std::get_if<HostFunction>(&work.action))
    run_host_function(device_, *function, work.call, lane.clock);
  if (const auto* launch = std::get_if<GraphLaunch>(&work.action)) run_graph(*launch->graph, lane, branches);
}

/// A node continues the timeline of a dependency that is still the last on it, so a chain needs only one.
void Streams::run_graph(const ExecutableGraph& graph, Lane lane, Branches& branches) {
  struct Done {
    Clock clock;
    std::optional<TimelineId> open_timeline;
  };
  std::vector<Done> done;
  done.reserve(graph.steps().size());
  Clock end = lane.clock;
  std::optional<TimelineId> own_timeline = lane.timeline;
  for (const auto& [node, dependencies, has_dependents] : graph.steps()) {
    Done current{.clock = lane.clock, .open_timeline = std::exchange(own_timeline, std::nullopt)};
    for (const size_t dependency : dependencies) {
      current.clock.join(done[dependency].clock);
      if (!current.open_timeline) std::swap(current.open_timeline, done[dependency].open_timeline);
    }
    if (!current.open_timeline) {
      std::vector<TimelineId>& pool = branches.stream.branches;
      if (branches.used == pool.size()) pool.push_back(device_.timelines().add());
      current.open_timeline = pool[branches.used++];
    }
    if (node->enabled) run_node(node->work, {*current.open_timeline, current.clock, "a graph"}, branches);
    if (!has_dependents) end.join(current.clock);
    done.push_back(std::move(current));
  }
  lane.clock.join(end);
}

void Streams::run_node(const Work& work, Lane lane, Branches& branches) {
  if (device_.sticky_error() != cudaSuccess || std::holds_alternative<std::monostate>(work.action)) return;
  if (is_held_back(work)) return host_functions_.hold(std::get<HostFunction>(work.action), work.call, lane);
  host_functions_.finish(lane.clock, Patience::Limited);
  execute(work, lane, Waiting::Never, branches);
}

void Streams::record(Event& event, Stream& stream) {
  if (stream.capture != nullptr) {
    captures_.record(event, stream);
    return;
  }
  order_after_defaults(stream);
  gpu::Stamp stamp = device_.gpu() != nullptr ? device_.stamp(lane_of(stream)) : nullptr;
  if (stamp != nullptr) publish(stream);
  event = {.flags = event.flags,
           .clock = stream.clock,
           .nanoseconds = device_.nanoseconds(),
           .stamp = std::move(stamp)};
}

void Streams::wait(Stream& stream, const Event& event) {
  if (stream.capture != nullptr || event.capture != nullptr) {
    captures_.wait(stream, event);
    return;
  }
  const Clock recorded = event.clock;
  order_after_defaults(stream);
  stream.clock.join(recorded);
  publish(stream);
}

void Streams::synchronize(Stream& stream, const Call& call) {
  if (stream.capture != nullptr) Captures::invalidate(*stream.capture, cudaErrorStreamCaptureUnsupported);
  await_predecessors(stream, Patience::Endless);
  captures_.check_unsafe_call();
  device_.synchronize(stream.clock, &call);
}

void Streams::synchronize(const Event& event, const Call& call) {
  if (event.capture != nullptr) {
    require(!event.capture->streams.empty());
    Captures::invalidate(*event.capture, cudaErrorCapturedEvent);
  }
  const Clock recorded = event.clock;
  host_functions_.finish(recorded, Patience::Endless);
  device_.synchronize(recorded, &call);
}

void Streams::synchronize_all(const Call& call) {
  do {
    finished_.wait(runtime_mutex(), [this] { return unfinished_.empty(); });
  } while (host_functions_.finish_all(Patience::Endless));
  device_.flush_output();
  device_.synchronize_all(&call);
  blocking_work_ = {};
}

}  // namespace warpfuzz::runtime
