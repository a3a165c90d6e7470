#pragma once

#include "device/streams/stream.hpp"

namespace warpfuzz::device {

/// Turns the work of capturing streams into graphs, under CUDA's rules for what may happen meanwhile.
class Captures {
 public:
  explicit Captures(Graphs& graphs) : graphs_(graphs) {}

  void begin(Stream& stream, CaptureMode mode);
  GraphHandle end(Stream& stream);
  /// Ends every capture without a graph.
  void abandon_all();
  /// The stream is about to be destroyed.
  void leave(Stream& stream);

  bool is_capturing() const { return !active_.empty(); }
  /// The stream's frontier, with each node once.
  static const NodeList& dependencies_of(Stream& stream);
  void add(Stream& stream, Work work);
  void record(Event& event, Stream& stream);
  /// Handles a wait in which the stream is capturing or the event was captured.
  void wait(Stream& stream, const Event& event);

  /// Invalidates a capture, and ends the current call with `code`.
  [[noreturn]] static void invalidate(Capture& capture, Error code);
  /// Fails if a blocking stream is capturing, since work in the legacy stream would wait for it.
  void check_legacy_use(int device);
  /// Fails if a capture forbids this thread the calls that allocate or synchronise.
  void check_unsafe_call();
  /// Fails if any stream of the device is capturing.
  void check_idle(int device);
  static CaptureMode exchange_thread_mode(CaptureMode mode);

 private:
  void close(const std::shared_ptr<Capture>& capture);
  bool all_joined(const Capture& capture);

  Graphs& graphs_;
  std::vector<std::shared_ptr<Capture>> active_;
};

}  // namespace warpfuzz::device
