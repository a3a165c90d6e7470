// The functions whose names or parameters are CUDA 12's own.
#include "cuda/runtime_api/abi.hpp"

namespace warpfuzz::runtime_api {

int cuda_major() { return 12; }

WARPFUZZ_EXPORT_AS("cudaGetDeviceProperties_v2", properties_v2, void* properties, int device) {
  return get_device_properties(properties, device);
}

WARPFUZZ_EXPORT_AS("cudaThreadSynchronize", thread_synchronize, void) { return cudaDeviceSynchronize(); }

WARPFUZZ_EXPORT_AS("cudaThreadExit", thread_exit, void) { return cudaDeviceReset(); }

WARPFUZZ_EXPORT_AS("cudaThreadSetLimit", thread_set_limit, cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}

WARPFUZZ_EXPORT_AS("cudaThreadSetCacheConfig", thread_set_cache, cudaFuncCache cache) {
  return cudaDeviceSetCacheConfig(cache);
}

WARPFUZZ_EXPORT_AS("cudaEventElapsedTime_v2", elapsed_v2, float* milliseconds, cudaEvent_t start,
                   cudaEvent_t end) {
  return cudaEventElapsedTime(milliseconds, start, end);
}

WARPFUZZ_EXPORT_AS("cudaMemPrefetchAsync", prefetch_v1, const void* pointer, size_t size, int,
                   cudaStream_t stream) {
  return prefetch(pointer, size, stream);
}

WARPFUZZ_EXPORT_AS("cudaMemPrefetchAsync_v2", prefetch_v2, const void* pointer, size_t size, cudaMemLocation,
                   unsigned, cudaStream_t stream) {
  return prefetch(pointer, size, stream);
}

WARPFUZZ_EXPORT_AS("cudaMemAdvise", advise_v1, const void* pointer, size_t size, cudaMemoryAdvise, int) {
  return advise(pointer, size);
}

WARPFUZZ_EXPORT_AS("cudaMemAdvise_v2", advise_v2, const void* pointer, size_t size, cudaMemoryAdvise,
                   cudaMemLocation) {
  return advise(pointer, size);
}

WARPFUZZ_EXPORT_AS("cudaStreamGetCaptureInfo_v2", capture_info_v2, cudaStream_t stream,
                   cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
                   const cudaGraphNode_t** dependencies, size_t* count) {
  return get_capture_info(stream, status, id, graph, dependencies, nullptr, count);
}

WARPFUZZ_EXPORT_AS("cudaStreamUpdateCaptureDependencies", update_dependencies_v1, cudaStream_t stream,
                   const cudaGraphNode_t* dependencies, size_t count, unsigned flags) {
  return update_capture_dependencies(stream, dependencies, count, flags);
}

WARPFUZZ_EXPORT_AS("cudaGraphAddDependencies", add_dependencies_v1, cudaGraph_t graph,
                   const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return add_dependencies(graph, from, to, nullptr, count);
}

WARPFUZZ_EXPORT_AS("cudaStreamGetCaptureInfo_v3", capture_info_v3, cudaStream_t stream,
                   cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
                   const cudaGraphNode_t** dependencies, const void** edge_data, size_t* count) {
  return get_capture_info(stream, status, id, graph, dependencies, edge_data, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphRemoveDependencies", remove_dependencies_v1, cudaGraph_t graph,
                   const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return remove_dependencies(graph, from, to, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphGetEdges", edges_v1, cudaGraph_t graph, cudaGraphNode_t* from,
                   cudaGraphNode_t* to, size_t* count) {
  return get_edges(graph, from, to, nullptr, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphNodeGetDependencies", dependencies_v1, cudaGraphNode_t node,
                   cudaGraphNode_t* nodes, size_t* count) {
  return get_dependencies(node, nodes, nullptr, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphNodeGetDependentNodes", dependents_v1, cudaGraphNode_t node,
                   cudaGraphNode_t* nodes, size_t* count) {
  return get_dependents(node, nodes, nullptr, count);
}

WARPFUZZ_PER_THREAD_TWIN(cudaStreamGetCaptureInfo_v3_ptsz, capture_info_v3, 7)
WARPFUZZ_PER_THREAD_TWIN(cudaMemPrefetchAsync_ptsz, prefetch_v1, 4)
WARPFUZZ_PER_THREAD_TWIN(cudaMemPrefetchAsync_v2_ptsz, prefetch_v2, 5)
WARPFUZZ_PER_THREAD_TWIN(cudaStreamGetCaptureInfo_v2_ptsz, capture_info_v2, 6)
WARPFUZZ_PER_THREAD_TWIN(cudaStreamUpdateCaptureDependencies_ptsz, update_dependencies_v1, 4)

}  // namespace warpfuzz::runtime_api
