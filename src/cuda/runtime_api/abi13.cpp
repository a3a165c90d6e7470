// The functions whose names or parameters are CUDA 13's own.
#include "cuda/runtime_api/abi.hpp"

namespace warpfuzz::runtime_api {

int cuda_major() { return 13; }

WARPFUZZ_EXPORT_AS("cudaGetDeviceProperties", properties_13, void* properties, int device) {
  return get_device_properties(properties, device);
}

WARPFUZZ_EXPORT_AS("cudaMemPrefetchAsync", prefetch_13, const void* pointer, size_t size, cudaMemLocation,
                   unsigned, cudaStream_t stream) {
  return prefetch(pointer, size, stream);
}

WARPFUZZ_EXPORT_AS("cudaMemAdvise", advise_13, const void* pointer, size_t size, cudaMemoryAdvise,
                   cudaMemLocation) {
  return advise(pointer, size);
}

WARPFUZZ_EXPORT_AS("cudaStreamGetCaptureInfo", capture_info_13, cudaStream_t stream,
                   cudaStreamCaptureStatus* status, unsigned long long* id, cudaGraph_t* graph,
                   const cudaGraphNode_t** dependencies, const void** edge_data, size_t* count) {
  return get_capture_info(stream, status, id, graph, dependencies, edge_data, count);
}

WARPFUZZ_EXPORT_AS("cudaStreamUpdateCaptureDependencies", update_dependencies_13, cudaStream_t stream,
                   const cudaGraphNode_t* dependencies, const void* edge_data, size_t count, unsigned flags) {
  return update_capture_dependencies(stream, dependencies, count, flags, edge_data);
}

WARPFUZZ_EXPORT_AS("cudaGraphAddDependencies", add_dependencies_13, cudaGraph_t graph,
                   const cudaGraphNode_t* from, const cudaGraphNode_t* to, const void* edge_data,
                   size_t count) {
  return add_dependencies(graph, from, to, edge_data, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphRemoveDependencies", remove_dependencies_13, cudaGraph_t graph,
                   const cudaGraphNode_t* from, const cudaGraphNode_t* to, const void*, size_t count) {
  return remove_dependencies(graph, from, to, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphGetEdges", edges_13, cudaGraph_t graph, cudaGraphNode_t* from,
                   cudaGraphNode_t* to, void* edge_data, size_t* count) {
  return get_edges(graph, from, to, edge_data, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphNodeGetDependencies", dependencies_13, cudaGraphNode_t node,
                   cudaGraphNode_t* nodes, void* edge_data, size_t* count) {
  return get_dependencies(node, nodes, edge_data, count);
}

WARPFUZZ_EXPORT_AS("cudaGraphNodeGetDependentNodes", dependents_13, cudaGraphNode_t node,
                   cudaGraphNode_t* nodes, void* edge_data, size_t* count) {
  return get_dependents(node, nodes, edge_data, count);
}

WARPFUZZ_PER_THREAD_TWIN(cudaMemPrefetchAsync_ptsz, prefetch_13, 5)
WARPFUZZ_PER_THREAD_TWIN(cudaStreamGetCaptureInfo_ptsz, capture_info_13, 7)
WARPFUZZ_PER_THREAD_TWIN(cudaStreamUpdateCaptureDependencies_ptsz, update_dependencies_13, 5)

}  // namespace warpfuzz::runtime_api
