#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

Action action_of(Context& context, const cudaKernelNodeParams& kernel,
                 const LaunchAttributes& attributes = {}) {
  return make_launch(context, kernel.func, kernel.gridDim, kernel.blockDim,
                     {kernel.kernelParams, kernel.extra}, kernel.sharedMemBytes, attributes);
}

Action action_of(Context& context, const cudaMemcpy3DParms& copy) { return make_copy(context, copy); }

Action action_of(Context&, const cudaMemsetParams& fill) {
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  return Fill{{address_of(fill.dst), fill.pitch},
              {fill.width * fill.elementSize, fill.height},
              fill.value,
              fill.elementSize};
}

Action action_of(Context&, const cudaHostNodeParams& host) {
  require(host.fn != nullptr);
  return HostFunction{[host] { host.fn(host.userData); }};
}

template <class Parameters>
auto from(const Parameters* parameters) {
  return [parameters](Context& context) { return action_of(context, required(parameters)); };
}

struct NewNode {
  cudaGraphNode_t* handle;
  cudaGraph_t graph;
  const cudaGraphNode_t* dependencies;
  size_t count;
};

template <class Make>
cudaError_t add_node(std::string_view api, NewNode node, Make make) {
  return device_call(api, [&](Context& context) {
    require(node.handle != nullptr && (node.dependencies != nullptr || node.count == 0));
    *node.handle = context.graphs.add_node(node.graph, {node.dependencies, node.dependencies + node.count},
                                           {make(context), context.call()});
  });
}

/// A node of `executable`, or without one the node in its own graph.
Node& node_in(Context& context, std::optional<cudaGraphExec_t> executable, cudaGraphNode_t handle) {
  return executable ? context.graphs.node(*executable, handle) : context.graphs.node(handle);
}

template <class Make>
cudaError_t set_node(std::string_view api, std::optional<cudaGraphExec_t> executable, cudaGraphNode_t handle,
                     Make make) {
  return device_call(api, [&](Context& context) {
    Node& node = node_in(context, executable, handle);
    Action action = make(context);
    require(action.index() == node.work.action.index());
    node.work = {std::move(action), context.call()};
  });
}

/// Being cooperative is an attribute of the node, and no parameter.
cudaError_t set_kernel_node(std::string_view api, std::optional<cudaGraphExec_t> executable,
                            cudaGraphNode_t handle, const cudaKernelNodeParams* parameters) {
  return set_node(api, executable, handle, [&](Context& context) {
    const Launch& old = required(std::get_if<Launch>(&node_in(context, executable, handle).work.action));
    return action_of(context, required(parameters), old.attributes);
  });
}

cudaGraphNodeType type_of(const Action& action) {
  if (std::holds_alternative<Launch>(action)) return cudaGraphNodeTypeKernel;
  if (std::holds_alternative<Routine>(action)) return cudaGraphNodeTypeKernel;
  if (std::holds_alternative<Copy>(action)) return cudaGraphNodeTypeMemcpy;
  if (std::holds_alternative<Fill>(action)) return cudaGraphNodeTypeMemset;
  if (std::holds_alternative<HostFunction>(action)) return cudaGraphNodeTypeHost;
  if (std::holds_alternative<GraphLaunch>(action)) return cudaGraphNodeTypeGraph;
  if (const auto* event = std::get_if<PoolEvent>(&action))
    return event->frees ? cudaGraphNodeTypeMemFree : cudaGraphNodeTypeMemAlloc;
  return cudaGraphNodeTypeEmpty;
}

}  // namespace

extern "C" {

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return device_call(
      __func__, [&](Context& context) { required(type) = type_of(context.graphs.node(node).work.action); });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return device_call(__func__,
                     [&](Context& context) { context.graphs.node(executable, node).enabled = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned* enabled) {
  return device_call(__func__, [&](Context& context) {
    required(enabled) = context.graphs.node(executable, node).enabled ? 1 : 0;
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return add_node(__func__, {node, graph, dependencies, count}, from(parameters));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t handle, cudaKernelNodeParams* parameters) {
  return device_call(__func__, [&](Context& context) {
    Node& node = context.graphs.node(handle);
    Launch& launch = required(std::get_if<Launch>(&node.work.action));
    node.arguments.clear();
    for (const KernelParameter& parameter : context.platform.backend().kernel_info(launch.kernel).parameters)
      node.arguments.push_back(launch.parameters.data() + parameter.offset);
    auto [grid, block, shared_bytes] = launch.shape;
    if (context.platform.backend().kernel_info(launch.kernel).clusters.are_counted)
      grid = grid / launch.attributes.cluster.value_or(Dim3{});
    required(parameters) = {.func = const_cast<void*>(launch.host_stub),
                            .gridDim = {grid.x, grid.y, grid.z},
                            .blockDim = {block.x, block.y, block.z},
                            .sharedMemBytes = static_cast<unsigned>(shared_bytes),
                            .kernelParams = node.arguments.data()};
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return set_kernel_node(__func__, std::nullopt, node, parameters);
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return set_kernel_node(__func__, executable, node, parameters);
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaMemcpy3DParms* parameters) {
  return add_node(__func__, {node, graph, dependencies, count}, from(parameters));
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* parameters) {
  return set_node(__func__, std::nullopt, node, from(parameters));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* parameters) {
  return set_node(__func__, executable, node, from(parameters));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaMemsetParams* parameters) {
  return add_node(__func__, {node, graph, dependencies, count}, from(parameters));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* parameters) {
  return set_node(__func__, std::nullopt, node, from(parameters));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* parameters) {
  return set_node(__func__, executable, node, from(parameters));
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* dependencies, size_t count,
                                 const cudaHostNodeParams* parameters) {
  return add_node(__func__, {node, graph, dependencies, count}, from(parameters));
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* parameters) {
  return set_node(__func__, std::nullopt, node, from(parameters));
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* parameters) {
  return set_node(__func__, executable, node, from(parameters));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* dependencies, size_t count, void* to,
                                     const void* source, size_t size, cudaMemcpyKind kind) {
  return add_node(__func__, {node, graph, dependencies, count},
                  [&](Context&) { return make_copy(to, source, size, kind); });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* source, size_t size,
                                           cudaMemcpyKind kind) {
  return set_node(__func__, std::nullopt, node, [&](Context&) { return make_copy(to, source, size, kind); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node, void* to,
                                               const void* source, size_t size, cudaMemcpyKind kind) {
  return set_node(__func__, executable, node, [&](Context&) { return make_copy(to, source, size, kind); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* dependencies, size_t count,
                                           const void* symbol, const void* source, size_t size, size_t offset,
                                           cudaMemcpyKind kind) {
  return add_node(__func__, {node, graph, dependencies, count}, [&](Context& context) {
    return copy_to_symbol(context, symbol, source, size, offset, kind);
  });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                             const cudaGraphNode_t* dependencies, size_t count, void* to,
                                             const void* symbol, size_t size, size_t offset,
                                             cudaMemcpyKind kind) {
  return add_node(__func__, {node, graph, dependencies, count}, [&](Context& context) {
    return copy_from_symbol(context, to, symbol, size, offset, kind);
  });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* dependencies, size_t count,
                                     cudaMemAllocNodeParams* parameters) {
  return add_node(__func__, {node, graph, dependencies, count}, [&](Context& context) {
    const uint64_t size = required(parameters).bytesize;
    require(size != 0 && (parameters->accessDescs != nullptr || parameters->accessDescCount == 0));
    const int device = device_of(context, parameters->poolProps);
    AccessMask access = granted_to(device);
    for (const cudaMemAccessDesc& grant : std::span(parameters->accessDescs, parameters->accessDescCount)) {
      context.require_device(grant.location.id);
      if (grant.flags != cudaMemAccessFlagsProtNone) access |= granted_to(grant.location.id);
    }
    const std::shared_ptr<GraphAllocation> memory =
        context.graph_memory.allocate(size, device, access, context.call());
    parameters->dptr = pointer_to(memory->base);
    return PoolEvent{memory->base, size, false, memory};
  });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* dependencies, size_t count, void* pointer) {
  return add_node(__func__, {node, graph, dependencies, count},
                  [&](Context& context) { return make_free(context, pointer, true); });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* dependencies, size_t count) {
  return add_node(__func__, {node, graph, dependencies, count}, [](Context&) { return std::monostate(); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* dependencies, size_t count, cudaGraph_t child) {
  return add_node(__func__, {node, graph, dependencies, count}, [&](Context& context) {
    require(!context.graphs.graph(child).owns_memory(), cudaErrorNotSupported);
    return GraphLaunch{std::make_shared<ExecutableGraph>(context.graphs.graph(child))};
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
