#include "device/streams/captures.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace warpfuzz::device {
namespace {

thread_local CaptureMode thread_mode = CaptureMode::Global;

void require_valid(const Capture& capture) { require(!capture.invalidated, Error::StreamCaptureInvalidated); }

}  // namespace

void Captures::begin(Stream& stream, CaptureMode mode) {
  require(stream.kind != StreamKind::Legacy, Error::StreamCaptureUnsupported);
  require(stream.capture == nullptr, Error::IllegalState);
  stream.capture =
      std::make_shared<Capture>(Capture{graphs_.create(), mode, std::this_thread::get_id(), {&stream}});
  active_.push_back(stream.capture);
}

GraphHandle Captures::end(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  require(capture != nullptr, Error::IllegalState);
  if (capture->streams.front() != &stream) invalidate(*capture, Error::StreamCaptureUnmatched);
  const bool own_thread =
      capture->mode == CaptureMode::Relaxed || capture->thread == std::this_thread::get_id();
  require(own_thread, Error::StreamCaptureWrongThread);
  const bool complete = !capture->invalidated && all_joined(*capture);
  close(capture);
  if (complete) return capture->graph;
  graphs_.destroy(capture->graph);
  throw ApiError{capture->invalidated ? Error::StreamCaptureInvalidated : Error::StreamCaptureUnjoined};
}

void Captures::abandon_all() {
  while (!active_.empty()) {
    const std::shared_ptr<Capture> capture = active_.back();
    close(capture);
    graphs_.destroy(capture->graph);
  }
}

void Captures::leave(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  if (capture == nullptr) return;
  if (capture->streams.front() != &stream) {
    std::erase(capture->streams, &stream);
    return;
  }
  close(capture);
  graphs_.destroy(capture->graph);
}

void Captures::close(const std::shared_ptr<Capture>& capture) {
  for (Stream* stream : std::exchange(capture->streams, {})) {
    stream->capture = nullptr;
    stream->frontier.clear();
  }
  std::erase(active_, capture);
}

/// Whether the first stream follows the last work of all the others.
bool Captures::all_joined(const Capture& capture) {
  std::unordered_set<NodeHandle> followed;
  for (NodeList next = capture.streams.front()->frontier; !next.empty();) {
    NodeHandle node = next.back();
    next.pop_back();
    if (!followed.insert(node).second) continue;
    const NodeList& dependencies = graphs_.node(node).dependencies;
    next.insert(next.end(), dependencies.begin(), dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const Stream* stream) {
    return std::ranges::all_of(stream->frontier, [&](NodeHandle node) { return followed.contains(node); });
  });
}

const NodeList& Captures::dependencies_of(Stream& stream) {
  std::ranges::sort(stream.frontier);
  stream.frontier.erase(std::ranges::unique(stream.frontier).begin(), stream.frontier.end());
  return stream.frontier;
}

void Captures::add(Stream& stream, Work work) {
  require_valid(*stream.capture);
  const bool overlaps = is_programmatic(work.action) &&
                        std::ranges::count(stream.frontier, stream.last_captured) != 0 &&
                        std::holds_alternative<Launch>(graphs_.node(stream.last_captured).work.action);
  NodeHandle added = graphs_.add_node(stream.capture->graph, dependencies_of(stream), std::move(work));
  if (overlaps) graphs_.node(added).overlapped = {stream.last_captured};
  stream.frontier = {stream.last_captured = added};
}

void Captures::record(Event& event, Stream& stream) {
  require_valid(*stream.capture);
  event = {.flags = event.flags,
           .device = event.device,
           .capture = stream.capture,
           .frontier = dependencies_of(stream)};
}

void Captures::wait(Stream& stream, const Event& event) {
  if (event.capture == nullptr) {
    if (event.time != nullptr) invalidate(*stream.capture, Error::StreamCaptureIsolation);
    return;
  }
  require(!event.capture->streams.empty());
  require_valid(*event.capture);
  if (stream.kind == StreamKind::Legacy) invalidate(*event.capture, Error::StreamCaptureImplicit);
  if (stream.capture == nullptr) {
    stream.capture = event.capture;
    stream.capture->streams.push_back(&stream);
  }
  if (stream.capture != event.capture) invalidate(*stream.capture, Error::StreamCaptureMerge);
  stream.frontier.insert(stream.frontier.end(), event.frontier.begin(), event.frontier.end());
}

void Captures::invalidate(Capture& capture, Error code) {
  capture.invalidated = true;
  throw ApiError{code};
}

void Captures::check_legacy_use(int device) {
  for (const std::shared_ptr<Capture>& capture : active_) {
    for (const Stream* stream : capture->streams) {
      if (stream->kind != StreamKind::NonBlocking && stream->device == device)
        invalidate(*capture, Error::StreamCaptureImplicit);
    }
  }
}

void Captures::check_unsafe_call() {
  for (const std::shared_ptr<Capture>& capture : active_) {
    if (thread_mode == CaptureMode::Relaxed || capture->mode == CaptureMode::Relaxed) continue;
    const bool both_global = thread_mode == CaptureMode::Global && capture->mode == CaptureMode::Global;
    if (both_global || capture->thread == std::this_thread::get_id())
      invalidate(*capture, Error::StreamCaptureUnsupported);
  }
}

void Captures::check_idle(int device) {
  for (const std::shared_ptr<Capture>& capture : active_) {
    if (std::ranges::count(capture->streams, device, &Stream::device) != 0)
      invalidate(*capture, Error::StreamCaptureUnsupported);
  }
}

CaptureMode Captures::exchange_thread_mode(CaptureMode mode) { return std::exchange(thread_mode, mode); }

}  // namespace warpfuzz::device
