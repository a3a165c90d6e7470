// Streams, events and captures.
#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {

WARPFUZZ_SAME_AS(cuStreamCreate, cudaStreamCreateWithFlags, 2, Context)
WARPFUZZ_SAME_AS(cuStreamCreateWithPriority, cudaStreamCreateWithPriority, 3, Context)
WARPFUZZ_SAME_AS(cuStreamDestroy_v2, cudaStreamDestroy, 1, NoContext)
WARPFUZZ_SAME_AS(cuStreamGetPriority, cudaStreamGetPriority, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamGetFlags, cudaStreamGetFlags, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamGetId, cudaStreamGetId, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamGetDevice, cudaStreamGetDevice, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamGetAttribute, cudaStreamGetAttribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuStreamSetAttribute, cudaStreamSetAttribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuStreamCopyAttributes, cudaStreamCopyAttributes, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamQuery, cudaStreamQuery, 1, NoContext)
WARPFUZZ_SAME_AS(cuStreamSynchronize, cudaStreamSynchronize, 1, NoContext)
WARPFUZZ_SAME_AS(cuStreamWaitEvent, cudaStreamWaitEvent, 3, NoContext)
WARPFUZZ_SAME_AS(cuStreamAddCallback, cudaStreamAddCallback, 4, NoContext)
WARPFUZZ_SAME_AS(cuStreamAttachMemAsync, cudaStreamAttachMemAsync, 4, NoContext)

WARPFUZZ_SAME_AS(cuEventCreate, cudaEventCreateWithFlags, 2, Context)
WARPFUZZ_SAME_AS(cuEventDestroy_v2, cudaEventDestroy, 1, NoContext)
WARPFUZZ_SAME_AS(cuEventRecord, cudaEventRecord, 2, NoContext)
WARPFUZZ_SAME_AS(cuEventRecordWithFlags, cudaEventRecordWithFlags, 3, NoContext)
WARPFUZZ_SAME_AS(cuEventQuery, cudaEventQuery, 1, NoContext)
WARPFUZZ_SAME_AS(cuEventSynchronize, cudaEventSynchronize, 1, NoContext)
WARPFUZZ_SAME_AS(cuEventElapsedTime, cudaEventElapsedTime, 3, NoContext)
WARPFUZZ_SAME_AS(cuEventElapsedTime_v2, cudaEventElapsedTime, 3, NoContext)

WARPFUZZ_SAME_AS(cuStreamBeginCapture_v2, cudaStreamBeginCapture, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamEndCapture, cudaStreamEndCapture, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamIsCapturing, cudaStreamIsCapturing, 2, NoContext)
WARPFUZZ_SAME_AS(cuStreamGetCaptureInfo_v3, get_capture_info, 7, NoContext)
WARPFUZZ_SAME_AS(cuThreadExchangeStreamCaptureMode, cudaThreadExchangeStreamCaptureMode, 1, NoContext)

WARPFUZZ_DRIVER(cuStreamGetCaptureInfo, CUstream stream, cudaStreamCaptureStatus* status,
                unsigned long long* id) {
  return driver_cuStreamGetCaptureInfo_v3(stream, status, id, nullptr, nullptr, nullptr, nullptr);
}

WARPFUZZ_DRIVER(cuStreamGetCaptureInfo_v2, CUstream stream, cudaStreamCaptureStatus* status,
                unsigned long long* id, CUgraph* graph, const CUgraphNode** dependencies, size_t* count) {
  return driver_cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, nullptr, count);
}

WARPFUZZ_DRIVER(cuStreamUpdateCaptureDependencies_v2, CUstream stream, const CUgraphNode* dependencies,
                const void* edge_data, size_t count, unsigned flags) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    return update_capture_dependencies(stream, dependencies, count, flags, edge_data);
  });
}

WARPFUZZ_DRIVER(cuStreamUpdateCaptureDependencies, CUstream stream, const CUgraphNode* dependencies,
                size_t count, unsigned flags) {
  return driver_cuStreamUpdateCaptureDependencies_v2(stream, dependencies, nullptr, count, flags);
}

WARPFUZZ_DRIVER(cuStreamGetCtx, CUstream stream, CUcontext* handle) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    context.stream(stream);
    required(handle) =
        is_default_stream(stream) ? calling_thread().context() : context.driver_contexts.owner_of(stream);
  });
}

WARPFUZZ_DRIVER(cuStreamGetCtx_v2, CUstream stream, CUcontext* handle, void** green_context) {
  set_if_wanted(green_context, nullptr);
  return driver_cuStreamGetCtx(stream, handle);
}

}  // namespace warpfuzz::driver_api
