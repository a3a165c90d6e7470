#include <algorithm>

#include "common/errors.hpp"
#include "runtime/api/api.hpp"

namespace warpfuzz::runtime::api {
namespace {

using Action = decltype(Work::action);

Action action_of(Context& context, const cudaKernelNodeParams& kernel) {
  if (kernel.extra != nullptr)
    throw Refusal("warpfuzz does not implement kernel nodes whose arguments are in 'extra'");
  return make_launch(context, kernel.func, kernel.gridDim, kernel.blockDim, kernel.kernelParams,
                     kernel.sharedMemBytes);
}

Action action_of(Context&, const cudaMemcpy3DParms& copy) { return make_copy(copy); }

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

/// Changes a node of `executable`, or without one the node in its own graph.
template <class Make>
cudaError_t set_node(std::string_view api, std::optional<cudaGraphExec_t> executable, cudaGraphNode_t handle,
                     Make make) {
  return device_call(api, [&](Context& context) {
    Node& node = executable ? context.graphs.node(*executable, handle) : context.graphs.node(handle);
    Action action = make(context);
    require(action.index() == node.work.action.index());
    node.work = {std::move(action), context.call()};
  });
}

cudaError_t list_nodes(std::string_view api, cudaGraph_t graph, bool roots_only, cudaGraphNode_t* nodes,
                       size_t* count) {
  return device_call(api, [&](Context& context) {
    NodeList found;
    for (const auto& [handle, node] : context.graphs.graph(graph).nodes) {
      if (!roots_only || node.dependencies.empty()) found.push_back(handle);
    }
    const size_t room = nodes == nullptr ? found.size() : required(count);
    required(count) = std::min(room, found.size());
    found.resize(room);
    if (nodes != nullptr) std::ranges::copy(found, nodes);
  });
}

cudaGraphNodeType type_of(const Action& action) {
  if (std::holds_alternative<Launch>(action)) return cudaGraphNodeTypeKernel;
  if (std::holds_alternative<Copy>(action)) return cudaGraphNodeTypeMemcpy;
  if (std::holds_alternative<Fill>(action)) return cudaGraphNodeTypeMemset;
  if (std::holds_alternative<HostFunction>(action)) return cudaGraphNodeTypeHost;
  if (std::holds_alternative<GraphLaunch>(action)) return cudaGraphNodeTypeGraph;
  if (const auto* event = std::get_if<PoolEvent>(&action))
    return event->frees ? cudaGraphNodeTypeMemFree : cudaGraphNodeTypeMemAlloc;
  return cudaGraphNodeTypeEmpty;
}

}  // namespace

cudaError_t add_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                             size_t count) {
  return device_call("cudaGraphAddDependencies", [&](Context& context) {
    auto& nodes = context.graphs.graph(graph).nodes;
    for (size_t i = 0; i < count; ++i) {
      require(from != nullptr && to != nullptr && nodes.contains(from[i]) && nodes.contains(to[i]));
      nodes.at(to[i]).dependencies.push_back(from[i]);
    }
  });
}

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    require(graph != nullptr && flags == 0);
    *graph = context.graphs.create();
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  return device_call(__func__, [&](Context& context) { required(clone) = context.graphs.clone(original); });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return cleanup_call(__func__, [&](Context& context) { context.graphs.destroy(graph); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return device_call(__func__, [&](Context& context) { context.graphs.destroy_node(node); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(__func__, graph, false, nodes, count);
}
cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return list_nodes(__func__, graph, true, nodes, count);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return device_call(
      __func__, [&](Context& context) { required(type) = type_of(context.graphs.node(node).work.action); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  return device_call(__func__,
                     [&](Context& context) { required(executable) = context.graphs.instantiate(graph); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cleanup_call(__func__, [&](Context& context) { context.graphs.destroy(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return device_call(__func__, [&](Context& context) {
    submit(context, stream, GraphLaunch{context.graphs.executable(executable)});
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return device_call(__func__, [&](Context& context) {
    required(outcome) = {.result = context.graphs.update(executable, graph)};
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node, unsigned enabled) {
  return device_call(__func__,
                     [&](Context& context) { context.graphs.node(executable, node).enabled = enabled != 0; });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* dependencies, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return add_node(__func__, {node, graph, dependencies, count}, from(parameters));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* parameters) {
  return set_node(__func__, std::nullopt, node, from(parameters));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return set_node(__func__, executable, node, from(parameters));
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

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* dependencies, size_t count) {
  return add_node(__func__, {node, graph, dependencies, count}, [](Context&) { return std::monostate(); });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* dependencies, size_t count, cudaGraph_t child) {
  return add_node(__func__, {node, graph, dependencies, count}, [&](Context& context) {
    return GraphLaunch{std::make_shared<Graph>(context.graphs.graph(child))};
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime::api
