#include "device/streams/streams.hpp"

#include <algorithm>
#include <bit>

#include "device/calling_thread.hpp"
#include "device/streams/graph_launch.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::device {
namespace {

/// The emulator has done the work by the time of a query. A host that ignores the answer must not gain order
/// from that, so the first few queries are refused, unless the host has let so much time pass that it may
/// rely on it.
constexpr int kRefusedQueries = 3;
constexpr std::chrono::milliseconds kAmpleTime(100);

StreamPosition position_in(Stream& stream) {
  constexpr auto kDescriptions =
      std::to_array<std::string_view>({"the legacy default stream", "a per-thread default stream",
                                       "a blocking stream", "a non-blocking stream"});
  return {stream.queue, stream.clock, kDescriptions.at(static_cast<size_t>(stream.kind)), stream.device,
          stream.kind == StreamKind::Legacy};
}

}  // namespace

Streams::Streams(Platform& platform, Graphs& graphs)
    : platform_(platform), captures_(graphs), dispatcher_(platform) {
  for (int device = 0; device < platform.devices(); ++device)
    devices_.push_back({.legacy = {.device = device, .queue = platform.pending().new_queue()}});
}

StreamHandle Streams::create(StreamKind kind, int device, int priority) {
  auto* handle = static_cast<StreamHandle>(new_handle());
  streams_.emplace(
      handle,
      Stream{.kind = kind, .device = device, .queue = platform_.pending().new_queue(), .priority = priority});
  return handle;
}

void Streams::destroy(StreamHandle stream) {
  const auto found = streams_.find(stream);
  require(found != streams_.end(), Error::InvalidResourceHandle);
  captures_.leave(found->second);
  if (devices_.size() > 1) devices_[found->second.device].orphaned_work.join(found->second.clock);
  streams_.erase(found);
}

Stream* Streams::find(StreamHandle handle, int device) {
  CallingThread& thread = calling_thread();
  auto number = reinterpret_cast<uintptr_t>(handle);
  if (number == 0) number = thread.defaults_to_own_stream ? kPerThreadStream : kLegacyStream;
  if (number == kLegacyStream) return &devices_[device].legacy;
  if (number == kPerThreadStream) {
    StreamHandle& own = thread.own_streams.at(device);
    if (!streams_.contains(own)) own = create(StreamKind::PerThread, device);
    destroy_own_streams_at_exit();
    handle = own;
  }
  const auto found = streams_.find(handle);
  return found == streams_.end() ? nullptr : &found->second;
}

Stream& Streams::stream(StreamHandle handle, int device) {
  Stream* found = find(handle, device);
  require(found != nullptr, Error::InvalidResourceHandle);
  return *found;
}

EventHandle Streams::create_event(unsigned flags, int device) {
  return events_.emplace(static_cast<EventHandle>(new_handle()), Event{flags, device}).first->first;
}

void Streams::destroy(EventHandle event) { require(events_.erase(event) == 1, Error::InvalidResourceHandle); }

Event& Streams::event(EventHandle handle) {
  const auto found = events_.find(handle);
  require(found != events_.end(), Error::InvalidResourceHandle);
  return found->second;
}

void Streams::destroy_all(int device) {
  for (auto& [handle, stream] : streams_) {
    if (stream.device == device) captures_.leave(stream);
  }
  const auto is_of_device = [device](const auto& entry) { return entry.second.device == device; };
  std::erase_if(streams_, is_of_device);
  std::erase_if(events_, is_of_device);
}

/// The legacy stream and the blocking streams, per-thread ones included, wait for each other's earlier work.
void Streams::order_after_defaults(Stream& stream) {
  OfDevice& device = devices_[stream.device];
  if (stream.kind == StreamKind::Legacy) {
    captures_.check_legacy_use(stream.device);
    stream.clock.join(std::exchange(device.blocking_work, {}));
  } else if (stream.kind != StreamKind::NonBlocking) {
    stream.clock.join(device.legacy.clock);
  }
  stream.clock.join(device.last_peer_copy);
  for (Clock* clock : {&stream.clock, &device.blocking_work, &device.last_peer_copy, &device.orphaned_work})
    platform_.pending().clear_if_complete(*clock);
}

void Streams::publish(const Stream& stream) {
  if (stream.kind == StreamKind::Blocking || stream.kind == StreamKind::PerThread)
    devices_[stream.device].blocking_work.join(stream.clock);
}

Clock Streams::work_of(AccessMask devices) const {
  Clock work;
  for (const OfDevice& device : devices_) {
    if ((devices & memory_of(device.legacy.device)) == 0) continue;
    for (const Clock* clock : {&device.legacy.clock, &device.last_peer_copy, &device.orphaned_work})
      work.join(*clock);
  }
  for (const auto& [handle, stream] : streams_) {
    if ((devices & memory_of(stream.device)) != 0) work.join(stream.clock);
  }
  return work;
}

void Streams::submit(Stream& stream, Work work, CallForm form, bool syncs_memops) {
  if (stream.capture != nullptr) {
    if (form == CallForm::Synchronous) Captures::invalidate(*stream.capture, Error::StreamCaptureUnsupported);
    return captures_.add(stream, std::move(work));
  }
  const HostWait wait = host_wait_for(platform_.memory(), work.action, form, syncs_memops);
  // Work that follows a quick host function need not become a task, and is then checked as soon as can be.
  const bool is_passive =
      std::holds_alternative<HostFunction>(work.action) || std::holds_alternative<EventRecord>(work.action);
  do {
    order_after_defaults(stream);
  } while (wait != HostWait::Nothing ? dispatcher_.finish(&stream.clock, work.call)
                                     : !is_passive && dispatcher_.hurry(&stream.clock));
  enqueue(stream, work, wait);
  if (const auto* launch = std::get_if<GraphLaunch>(&work.action);
      launch != nullptr && launch->graph->has_work_behind_host_nodes())
    dispatcher_.hurry(&stream.clock);
  last_enqueued_at_ = std::chrono::steady_clock::now();
  dispatcher_.end_submission(work.call);
}

void Streams::enqueue(Stream& stream, const Work& work, HostWait wait) {
  const ScopeExit tell_legacy_stream([&] { publish(stream); });
  if (wait != HostWait::Nothing && platform_.has_failed()) return;
  if (wait == HostWait::Completion) return platform_.transfer_and_wait(work, position_in(stream));
  if (wait == HostWait::Predecessors) {
    platform_.flush_output();
    platform_.synchronize(stream.clock, &work.call);
  }
  if (const auto* launch = std::get_if<GraphLaunch>(&work.action))
    return launch_graph(*launch->graph, position_in(stream), stream.branches, platform_.pending(),
                        dispatcher_);
  StreamPosition position = position_in(stream);
  if (is_programmatic(work.action))
    position.overlapped = {{stream.queue, stream.clock.tick_of(stream.queue)}};
  if (!does_nothing(work.action)) dispatcher_.submit(work, position, true);
}

void Streams::submit_synchronous(Stream& stream, Work work, bool syncs_memops) {
  const AccessMask owners =
      devices_.size() == 1 || stream.capture != nullptr ? 0 : owners_of(platform_.memory(), work.action);
  const bool is_peer_copy = std::popcount(owners) > 1;
  const AccessMask involved = owners | memory_of(stream.device);
  Stream* other = owners == 0 || owners == memory_of(stream.device)
                      ? nullptr
                      : &devices_[std::countr_zero(owners)].legacy;
  if (is_peer_copy) {
    stream.clock.join(work_of(involved));
  } else if (other != nullptr) {
    order_after_defaults(*other);
    stream.clock.join(other->clock);
  }
  submit(stream, std::move(work), CallForm::Synchronous, syncs_memops);
  if (other == nullptr) return;
  if (!is_peer_copy) return other->clock.join(stream.clock);
  for (OfDevice& device : devices_) {
    if ((involved & memory_of(device.legacy.device)) != 0) device.last_peer_copy.join(stream.clock);
  }
}

void Streams::record(Event& event, Stream& stream, const Call& call) {
  if (stream.capture != nullptr) return captures_.record(event, stream);
  order_after_defaults(stream);
  auto time = std::make_shared<Timestamp>();
  if (platform_.capabilities().runs_unattended || dispatcher_.blocks(stream.clock)) {
    enqueue(stream, {EventRecord{time}, call}, HostWait::Nothing);
  } else {
    // It needs no ticket, so an event in an idle stream is complete at once.
    *time = platform_.backend().submit({}, TimestampRequest(), {}).time;
  }
  event = {event.flags, event.device, stream.clock, std::move(time), {std::chrono::steady_clock::now()}};
}

void Streams::wait(Stream& stream, const Event& event) {
  if (stream.capture != nullptr || event.capture != nullptr) return captures_.wait(stream, event);
  order_after_defaults(stream);
  stream.clock.join(event.clock);
  publish(stream);
}

void Streams::synchronize(Stream& stream, const Call& call) {
  if (stream.capture != nullptr) Captures::invalidate(*stream.capture, Error::StreamCaptureUnsupported);
  order_after_defaults(stream);
  captures_.check_unsafe_call();
  const Clock clock = stream.clock;
  dispatcher_.finish(&clock, call);
  platform_.synchronize(clock, &call);
}

void Streams::check_uncaptured(const Event& event) {
  if (event.capture == nullptr) return;
  require(!event.capture->streams.empty());
  Captures::invalidate(*event.capture, Error::CapturedEvent);
}

void Streams::synchronize(const Event& event, const Call& call) {
  check_uncaptured(event);
  captures_.check_unsafe_call();
  const Clock recorded = event.clock;
  dispatcher_.finish(&recorded, call);
  platform_.synchronize(recorded, &call);
}

void Streams::synchronize_devices(AccessMask devices, const Call& call) {
  const AccessMask all = memory_of(platform_.devices()) - 1;
  if ((devices & all) == all && dispatcher_.is_idle()) {
    platform_.flush_output();
    return platform_.synchronize_all(&call);
  }
  // Other threads may enqueue more meanwhile, which is not waited for.
  const Clock work = (devices & all) == all ? platform_.pending().as_clock() : work_of(devices);
  dispatcher_.finish(&work, call);
  platform_.flush_output();
  platform_.synchronize(work, &call);
}

bool Streams::query(Stream& stream, const Call& call) {
  if (stream.capture != nullptr) Captures::invalidate(*stream.capture, Error::StreamCaptureUnsupported);
  order_after_defaults(stream);
  captures_.check_unsafe_call();
  // A stream may be waiting for the work of any other.
  stream.queries.enqueued_at = last_enqueued_at_;
  return is_ready(stream.clock, stream.queries, call);
}

bool Streams::query(Event& event, const Call& call) {
  check_uncaptured(event);
  return is_ready(event.clock, event.queries, call);
}

bool Streams::is_ready(const Clock clock, QueryState& queries, const Call& call) {
  StreamCheckers& checkers = platform_.checkers();
  const std::vector<Ticket> pending = platform_.pending().covered_by(clock);
  const bool is_pending = !pending.empty();
  if (is_pending && !platform_.pending().contains(queries.refused_for))
    queries = {queries.enqueued_at, pending.back()};
  if (is_pending) checkers.on_query();
  if (is_pending && checkers.find_races() &&
      std::chrono::steady_clock::now() - queries.enqueued_at < kAmpleTime &&
      queries.refusals < kRefusedQueries) {
    ++queries.refusals;
    return false;
  }
  dispatcher_.hurry(&clock);
  if (dispatcher_.blocks(clock) || !platform_.backend().have_ended(platform_.pending().covered_by(clock))) {
    dispatcher_.note_query();
    return false;
  }
  platform_.synchronize(clock, &call);
  return true;
}

}  // namespace warpfuzz::device
