#include <algorithm>

#include <fmt/core.h>
#include <bit>
#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

CaptureMode capture_mode(cudaStreamCaptureMode mode) {
  static_assert(static_cast<int>(CaptureMode::Relaxed) == cudaStreamCaptureModeRelaxed);
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  return static_cast<CaptureMode>(mode);
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  if (stream.capture == nullptr) return cudaStreamCaptureStatusNone;
  return stream.capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace

cudaError_t get_capture_info(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** dependencies, const void** edge_data,
                             size_t* count) {
  return device_call("cudaStreamGetCaptureInfo", [&](Context& context) {
    Stream& asked = context.stream(stream);
    required(status) = capture_status(asked);
    if (asked.capture == nullptr) return;
    set_if_wanted(id, address_of(asked.capture->graph));
    set_if_wanted(graph, asked.capture->graph);
    const NodeList& frontier = Captures::dependencies_of(asked);
    set_if_wanted(dependencies, frontier.data());
    set_if_wanted(edge_data, nullptr);
    set_if_wanted(count, frontier.size());
  });
}

cudaError_t update_capture_dependencies(cudaStream_t stream, const cudaGraphNode_t* dependencies,
                                        size_t count, unsigned flags, const void* edge_data) {
  const std::span edges(static_cast<const EdgeData*>(edge_data), edge_data == nullptr ? 0 : count);
  if (std::ranges::any_of(edges, [](const EdgeData& edge) { return (edge.type | edge.from_port) != 0; }))
    return refuse_call("cudaStreamUpdateCaptureDependencies with a programmatic edge");
  return device_call("cudaStreamUpdateCaptureDependencies", [&](Context& context) {
    Stream& capturing = context.stream(stream);
    require(capturing.capture != nullptr, cudaErrorIllegalState);
    NodeList frontier(dependencies, dependencies + count);
    if (flags == cudaStreamAddCaptureDependencies)
      frontier.insert(frontier.end(), capturing.frontier.begin(), capturing.frontier.end());
    capturing.frontier = std::move(frontier);
  });
}

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithPriority(stream, cudaStreamDefault, 0);
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return device_call(__func__, [&](Context& context) {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = context.streams.create(
        flags == cudaStreamNonBlocking ? StreamKind::NonBlocking : StreamKind::Blocking, context.device(),
        std::clamp(priority, kGreatestPriority, kLeastPriority));
    context.driver_contexts.adopt(DriverContexts::Kind::Stream, *stream);
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return cleanup_call(__func__, [&](Context& context) {
    context.streams.destroy(stream);
    context.driver_contexts.disown(stream);
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return device_call(__func__, [&](Context&) {
    set_if_wanted(least, kLeastPriority);
    set_if_wanted(greatest, kGreatestPriority);
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return device_call(__func__,
                     [&](Context& context) { required(priority) = context.stream(stream).priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return device_call(__func__, [&](Context& context) {
    required(flags) =
        context.stream(stream).kind == StreamKind::NonBlocking ? cudaStreamNonBlocking : cudaStreamDefault;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return device_call(__func__, [&](Context& context) { required(id) = context.stream(stream).queue; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  return device_call(__func__, [&](Context& context) { required(device) = context.stream(stream).device; });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID attribute,
                                   const cudaStreamAttrValue* value) {
  return device_call(__func__, [&](Context& context) {
    Stream& stream = context.stream(handle);
    stream.attributes[attribute] = std::bit_cast<StreamAttribute>(required(value));
    if (attribute == cudaLaunchAttributePriority)
      stream.priority = std::clamp(value->priority, kGreatestPriority, kLeastPriority);
  });
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID attribute,
                                   cudaStreamAttrValue* value) {
  return device_call(__func__, [&](Context& context) {
    Stream& stream = context.stream(handle);
    const auto entry = stream.attributes.find(attribute);
    const bool is_set = entry != stream.attributes.end();
    required(value) = std::bit_cast<cudaStreamAttrValue>(is_set ? entry->second : StreamAttribute());
    if (!is_set && attribute == cudaLaunchAttributeSynchronizationPolicy)
      value->syncPolicy = cudaSyncPolicyAuto;
    if (attribute == cudaLaunchAttributePriority) value->priority = stream.priority;
  });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return device_call(__func__, [&](Context& context) {
    const Stream& source = context.stream(from);
    context.stream(to).attributes = source.attributes;
    context.stream(to).priority = source.priority;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return device_call(__func__, [&](Context& context) {
    context.streams.synchronize(context.stream(stream), context.call());
    context.platform.flush_output();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return device_call(__func__, [&](Context& context) {
    require(context.streams.query(context.stream(stream), context.call()), Error::NotReady);
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  if (flags == cudaEventWaitExternal) return refuse_call("cudaStreamWaitEvent with cudaEventWaitExternal");
  return device_call(__func__, [&](Context& context) {
    require(flags == 0);
    context.streams.wait(context.stream(stream), context.streams.event(event));
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return device_call(__func__, [&](Context& context) {
    require(function != nullptr);
    submit(context, stream, HostFunction{[=] { function(data); }});
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    require(callback != nullptr && flags == 0);
    if (const std::shared_ptr<Capture> capture = context.stream(stream).capture)
      Captures::invalidate(*capture, Error::StreamCaptureUnsupported);
    submit(context, stream, HostFunction{[=] { callback(stream, cudaSuccess, data); }});
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    require(event != nullptr &&
            flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    require((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0);
    *event = context.streams.create_event(flags, context.device());
    context.driver_contexts.adopt(DriverContexts::Kind::Event, *event);
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return cleanup_call(__func__, [&](Context& context) {
    context.streams.destroy(event);
    context.driver_contexts.disown(event);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return device_call(__func__, [&](Context& context) {
    Event& recorded = context.streams.event(event);
    Stream& in = context.stream(stream);
    if (recorded.device != in.device) {
      reject_other_device(context, fmt::format("{} gets an event of device {} and a stream of device {}",
                                               context.api, recorded.device, in.device));
    }
    context.streams.record(recorded, in, context.call());
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return flags == 0 ? cudaEventRecord(event, stream)
                    : refuse_call("cudaEventRecordWithFlags with cudaEventRecordExternal");
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return device_call(__func__, [&](Context& context) {
    context.streams.synchronize(context.streams.event(event), context.call());
    context.platform.flush_output();
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return device_call(__func__, [&](Context& context) {
    Event& asked = context.streams.event(event);
    if (asked.capture == nullptr) context.streams.captures().check_unsafe_call();
    require(context.streams.query(asked, context.call()), Error::NotReady);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return device_call(__func__, [&](Context& context) {
    const Call call = context.call();
    Event& first = context.streams.event(start);
    Event& last = context.streams.event(end);
    require(milliseconds != nullptr);
    require(first.capture == nullptr && last.capture == nullptr, cudaErrorCapturedEvent);
    for (const Event* event : {&first, &last})
      require(event->time != nullptr && (event->flags & cudaEventDisableTiming) == 0,
              cudaErrorInvalidResourceHandle);
    if (first.device != last.device) {
      reject_other_device(
          context, fmt::format("{} gets events of devices {} and {}", call.api, first.device, last.device));
    }
    require(context.streams.query(last, call) && context.streams.query(first, call), Error::NotReady);
    *milliseconds =
        static_cast<float>(1e3 * context.platform.backend().seconds_between(*first.time, *last.time));
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return device_call(__func__, [&](Context& context) {
    context.streams.captures().begin(context.stream(stream), capture_mode(mode));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return device_call(__func__, [&](Context& context) {
    set_if_wanted(graph, nullptr);
    set_if_wanted(graph, context.streams.captures().end(context.stream(stream)));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return device_call(__func__,
                     [&](Context& context) { required(status) = capture_status(context.stream(stream)); });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return query_call(__func__, [&](Context&) {
    required(mode) =
        static_cast<cudaStreamCaptureMode>(Captures::exchange_thread_mode(capture_mode(required(mode))));
  });
}

}  // extern "C"

WARPFUZZ_PER_THREAD_TWIN(cudaStreamGetDevice_ptsz, cudaStreamGetDevice, 2)

}  // namespace warpfuzz::runtime_api
