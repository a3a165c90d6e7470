#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {
namespace {

static_assert(sizeof(CUDA_MEMSET_NODE_PARAMS) == sizeof(cudaMemsetParams) &&
              sizeof(CUDA_MEM_ALLOC_NODE_PARAMS) == sizeof(cudaMemAllocNodeParams) &&
              sizeof(CUDA_GRAPH_INSTANTIATE_PARAMS) == sizeof(cudaGraphInstantiateParams));

/// `use` gets the runtime's form of the parameters. The second version of those may name a kernel and a
/// context in place of a function.
template <class Use>
cudaError_t with_kernel_node(std::string_view function, const CUDA_KERNEL_NODE_PARAMS_v2* node,
                             const Use& use) {
  return by_runtime(function, Needs::NoContext, [&] {
    if (node == nullptr) return invalid_value();
    const bool has_function = node->func != nullptr;
    const cudaKernelNodeParams parameters = {has_function ? static_cast<void*>(node->func) : node->kern,
                                             {node->gridDimX, node->gridDimY, node->gridDimZ},
                                             {node->blockDimX, node->blockDimY, node->blockDimZ},
                                             node->sharedMemBytes,
                                             node->kernelParams,
                                             node->extra};
    int device = 0;
    const cudaError_t error = find_device(has_function ? nullptr : node->ctx, device);
    return error != cudaSuccess ? error : on_device(device, [&] { return use(&parameters); });
  });
}

template <class Use>
cudaError_t with_copy_node(std::string_view function, const CUDA_MEMCPY3D* copy, const Use& use) {
  return by_runtime(function, Needs::NoContext, [&] {
    if (copy == nullptr) return invalid_value();
    const cudaMemcpy3DParms parameters = runtime_form(*copy);
    return use(&parameters);
  });
}

}  // namespace

WARPFUZZ_DRIVER(cuGraphAddKernelNode_v2, CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                size_t count, const CUDA_KERNEL_NODE_PARAMS_v2* kernel) {
  return with_kernel_node(__func__, kernel, [&](auto* parameters) {
    return cudaGraphAddKernelNode(node, graph, dependencies, count, parameters);
  });
}

WARPFUZZ_DRIVER(cuGraphKernelNodeSetParams_v2, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS_v2* kernel) {
  return with_kernel_node(__func__, kernel,
                          [&](auto* parameters) { return cudaGraphKernelNodeSetParams(node, parameters); });
}

WARPFUZZ_DRIVER(cuGraphExecKernelNodeSetParams_v2, CUgraphExec executable, CUgraphNode node,
                const CUDA_KERNEL_NODE_PARAMS_v2* kernel) {
  return with_kernel_node(__func__, kernel, [&](auto* parameters) {
    return cudaGraphExecKernelNodeSetParams(executable, node, parameters);
  });
}

WARPFUZZ_DRIVER(cuGraphKernelNodeGetParams_v2, CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v2* kernel) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    if (kernel == nullptr) return invalid_value();
    cudaKernelNodeParams own = {};
    if (const cudaError_t error = cudaGraphKernelNodeGetParams(node, &own)) return error;
    *kernel = {static_cast<CUfunction>(own.func),
               own.gridDim.x,
               own.gridDim.y,
               own.gridDim.z,
               own.blockDim.x,
               own.blockDim.y,
               own.blockDim.z,
               own.sharedMemBytes,
               own.kernelParams,
               nullptr,
               static_cast<CUkernel>(own.func),
               calling_thread().context()};
    return cudaSuccess;
  });
}

// The context that a copy or memset node ends with only says which device does the work. Its pointers say the
// rest.

WARPFUZZ_DRIVER(cuGraphAddMemcpyNode, CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                size_t count, const CUDA_MEMCPY3D* copy) {
  return with_copy_node(__func__, copy, [&](auto* parameters) {
    return cudaGraphAddMemcpyNode(node, graph, dependencies, count, parameters);
  });
}

WARPFUZZ_DRIVER(cuGraphMemcpyNodeSetParams, CUgraphNode node, const CUDA_MEMCPY3D* copy) {
  return with_copy_node(__func__, copy,
                        [&](auto* parameters) { return cudaGraphMemcpyNodeSetParams(node, parameters); });
}

WARPFUZZ_DRIVER(cuGraphExecMemcpyNodeSetParams, CUgraphExec executable, CUgraphNode node,
                const CUDA_MEMCPY3D* copy) {
  return with_copy_node(__func__, copy, [&](auto* parameters) {
    return cudaGraphExecMemcpyNodeSetParams(executable, node, parameters);
  });
}

WARPFUZZ_SAME_AS(cuGraphAddMemsetNode, cudaGraphAddMemsetNode, 5, NoContext)
WARPFUZZ_SAME_AS(cuGraphMemsetNodeSetParams, cudaGraphMemsetNodeSetParams, 2, NoContext)
WARPFUZZ_SAME_AS(cuGraphExecMemsetNodeSetParams, cudaGraphExecMemsetNodeSetParams, 3, NoContext)

WARPFUZZ_SAME_AS(cuGraphAddHostNode, cudaGraphAddHostNode, 5, NoContext)
WARPFUZZ_SAME_AS(cuGraphHostNodeSetParams, cudaGraphHostNodeSetParams, 2, NoContext)
WARPFUZZ_SAME_AS(cuGraphExecHostNodeSetParams, cudaGraphExecHostNodeSetParams, 3, NoContext)
WARPFUZZ_SAME_AS(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode, 5, NoContext)
WARPFUZZ_SAME_AS(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode, 5, NoContext)
WARPFUZZ_SAME_AS(cuGraphAddEmptyNode, cudaGraphAddEmptyNode, 4, NoContext)
WARPFUZZ_SAME_AS(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode, 5, NoContext)
WARPFUZZ_SAME_AS(cuGraphNodeGetType, cudaGraphNodeGetType, 2, NoContext)
WARPFUZZ_SAME_AS(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled, 3, NoContext)
WARPFUZZ_SAME_AS(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled, 3, NoContext)
WARPFUZZ_SAME_AS(cuGraphDestroyNode, cudaGraphDestroyNode, 1, NoContext)

WARPFUZZ_SAME_AS(cuGraphCreate, cudaGraphCreate, 2, NoContext)
WARPFUZZ_SAME_AS(cuGraphClone, cudaGraphClone, 2, NoContext)
WARPFUZZ_SAME_AS(cuGraphDestroy, cudaGraphDestroy, 1, NoContext)
WARPFUZZ_SAME_AS(cuGraphGetNodes, cudaGraphGetNodes, 3, NoContext)
WARPFUZZ_SAME_AS(cuGraphGetRootNodes, cudaGraphGetRootNodes, 3, NoContext)
WARPFUZZ_SAME_AS(cuGraphDebugDotPrint, cudaGraphDebugDotPrint, 3, NoContext)
WARPFUZZ_SAME_AS(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags, 3, Context)
WARPFUZZ_SAME_AS(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams, 3, Context)
WARPFUZZ_SAME_AS(cuGraphUpload, cudaGraphUpload, 2, NoContext)
WARPFUZZ_SAME_AS(cuGraphLaunch, cudaGraphLaunch, 2, NoContext)
WARPFUZZ_SAME_AS(cuGraphExecUpdate_v2, cudaGraphExecUpdate, 3, NoContext)
WARPFUZZ_SAME_AS(cuGraphExecDestroy, cudaGraphExecDestroy, 1, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGetGraphMemAttribute, cudaDeviceGetGraphMemAttribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuDeviceSetGraphMemAttribute, cudaDeviceSetGraphMemAttribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim, 1, NoContext)

WARPFUZZ_SAME_AS(cuGraphAddDependencies_v2, add_dependencies, 5, NoContext)
WARPFUZZ_SAME_AS(cuGraphRemoveDependencies, remove_dependencies, 4, NoContext)
WARPFUZZ_SAME_AS(cuGraphGetEdges_v2, get_edges, 5, NoContext)
WARPFUZZ_SAME_AS(cuGraphNodeGetDependencies_v2, get_dependencies, 4, NoContext)
WARPFUZZ_SAME_AS(cuGraphNodeGetDependentNodes_v2, get_dependents, 4, NoContext)

WARPFUZZ_DRIVER(cuGraphAddDependencies, CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                size_t count) {
  return driver_cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}

WARPFUZZ_DRIVER(cuGraphRemoveDependencies_v2, CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                const void* /*edge_data*/, size_t count) {
  return driver_cuGraphRemoveDependencies(graph, from, to, count);
}

WARPFUZZ_DRIVER(cuGraphGetEdges, CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  return driver_cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}

WARPFUZZ_DRIVER(cuGraphNodeGetDependencies, CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  return driver_cuGraphNodeGetDependencies_v2(node, nodes, nullptr, count);
}

WARPFUZZ_DRIVER(cuGraphNodeGetDependentNodes, CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  return driver_cuGraphNodeGetDependentNodes_v2(node, nodes, nullptr, count);
}

}  // namespace warpfuzz::driver_api
