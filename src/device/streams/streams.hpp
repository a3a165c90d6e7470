#pragma once

#include <unordered_map>

#include "device/memory/transfers.hpp"
#include "device/streams/captures.hpp"
#include "device/streams/dispatcher.hpp"
#include "device/streams/stream.hpp"

namespace warpfuzz::device {

/// Streams and events, which give work its order. A member that waits unlocks the core meanwhile.
class Streams {
 public:
  Streams(Platform& platform, Graphs& graphs);

  StreamHandle create(StreamKind kind, int device, int priority = 0);
  void destroy(StreamHandle stream);
  /// A default stream's handle stands for that of `device`. It gives null if there is no such stream.
  Stream* find(StreamHandle handle, int device);
  Stream& stream(StreamHandle handle, int device);

  EventHandle create_event(unsigned flags, int device);
  void destroy(EventHandle event);
  Event& event(EventHandle handle);

  /// Enqueues the work, or captures it.
  void submit(Stream& stream, Work work, CallForm form = CallForm::Asynchronous, bool syncs_memops = false);
  /// The same for a synchronous copy or memset. One between two devices is ordered against all the work of
  /// both. One that uses another device's memory is ordered against that device's legacy stream too.
  void submit_synchronous(Stream& stream, Work work, bool syncs_memops);
  void record(Event& event, Stream& stream, const Call& call);
  void wait(Stream& stream, const Event& event);

  void synchronize(Stream& stream, const Call& call);
  void synchronize(const Event& event, const Call& call);
  /// Waits for the devices whose `memory_of` bits are set.
  void synchronize_devices(AccessMask devices, const Call& call);
  // A query that gives true has synchronised.
  bool query(Stream& stream, const Call& call);
  bool query(Event& event, const Call& call);

  Dispatcher& dispatcher() { return dispatcher_; }
  Captures& captures() { return captures_; }
  bool empty() const { return streams_.empty() && events_.empty(); }
  void destroy_all(int device);

 private:
  /// The order that a device gives its streams.
  struct OfDevice {
    Stream legacy;
    Clock blocking_work;   ///< All the work of the streams that the legacy stream waits for.
    Clock last_peer_copy;  ///< All later work of the device follows it.
    Clock orphaned_work;   ///< The work of streams that have been destroyed.
  };

  void order_after_defaults(Stream& stream);
  void publish(const Stream& stream);
  Clock work_of(AccessMask devices) const;
  void enqueue(Stream& stream, const Work& work, HostWait wait);
  static void check_uncaptured(const Event& event);
  bool is_ready(Clock clock, QueryState& queries, const Call& call);

  Platform& platform_;
  Captures captures_;
  std::vector<OfDevice> devices_;
  std::unordered_map<StreamHandle, Stream> streams_;
  std::unordered_map<EventHandle, Event> events_;
  std::chrono::steady_clock::time_point last_enqueued_at_;
  Dispatcher dispatcher_;
};

}  // namespace warpfuzz::device
