// Whole graphs and their edges. What a node does is in graph_nodes.cpp.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include <array>
#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

/// Gives nodes to the caller, or without `nodes` only their number. `*count` says how many fit, and those
/// left over become null.
void hand_over(NodeList found, cudaGraphNode_t* nodes, size_t* count) {
  const size_t room = nodes == nullptr ? found.size() : required(count);
  required(count) = std::min(room, found.size());
  if (nodes == nullptr) return;
  found.resize(room);
  std::ranges::copy(found, nodes);
}

/// Describes the edge from `start` to `end` as the `index`th of `edge_data`, unless that is null.
void describe_edge(Context& context, NodeHandle start, NodeHandle end, void* edge_data, size_t index) {
  if (edge_data == nullptr) return;
  const uint8_t kind =
      std::ranges::count(context.graphs.node(end).overlapped, start) != 0 ? EdgeData::kProgrammatic : 0;
  static_cast<EdgeData*>(edge_data)[index] = {.from_port = kind, .type = kind};
}

/// The dependencies of `to[i]`, for an edge between two nodes of the graph.
NodeList& dependencies_at(Graph& graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t i) {
  require(from != nullptr && to != nullptr && graph.nodes.contains(from[i]) && graph.nodes.contains(to[i]));
  return graph.nodes.at(to[i]).dependencies;
}

std::string dot_text(const Graph& graph, Backend& backend) {
  std::string text = "digraph {\n";
  for (const auto& [handle, node] : graph.nodes) {
    const auto* launch = std::get_if<Launch>(&node.work.action);
    const std::string label =
        launch != nullptr ? backend.kernel_info(launch->kernel).name : std::string(node.work.call.api);
    text += fmt::format("  {} [label=\"{}\"];\n", address_of(handle), label);
    for (cudaGraphNode_t dependency : node.dependencies)
      text += fmt::format("  {} -> {};\n", address_of(dependency), address_of(handle));
  }
  return text + "}\n";
}

/// The other flags concern speed, or launches from the device, whose functions are refused in a kernel.
cudaGraphExec_t instantiate(Context& context, cudaGraph_t graph, unsigned long long flags) {
  cudaGraphExec_t executable = context.graphs.instantiate(graph);
  context.graphs.executable(executable)->frees_on_launch =
      (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0;
  return executable;
}

cudaError_t list_nodes(std::string_view api, cudaGraph_t graph, bool roots_only, cudaGraphNode_t* nodes,
                       size_t* count) {
  return device_call(api, [&](Context& context) {
    NodeList found;
    for (const auto& [handle, node] : context.graphs.graph(graph).nodes) {
      if (!roots_only || node.dependencies.empty()) found.push_back(handle);
    }
    hand_over(std::move(found), nodes, count);
  });
}

}  // namespace

cudaError_t add_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                             const void* edge_data, size_t count) {
  const std::span edges(static_cast<const EdgeData*>(edge_data), edge_data == nullptr ? 0 : count);
  if (std::ranges::any_of(edges, [](const EdgeData& edge) {
        return edge.from_port > edge.type || edge.type > EdgeData::kProgrammatic || edge.to_port != 0;
      }))
    return refuse_call("cudaGraphAddDependencies with an edge that is neither plain nor programmatic");
  return device_call("cudaGraphAddDependencies", [&](Context& context) {
    for (size_t i = 0; i < count; ++i) {
      NodeList& dependencies = dependencies_at(context.graphs.graph(graph), from, to, i);
      require(from[i] != to[i] && std::ranges::find(dependencies, from[i]) == dependencies.end());
      const bool is_programmatic = !edges.empty() && edges[i].type == EdgeData::kProgrammatic;
      for (NodeHandle end : {from[i], to[i]})
        require(!is_programmatic || std::holds_alternative<Launch>(context.graphs.node(end).work.action));
      dependencies.push_back(from[i]);
      if (is_programmatic) context.graphs.node(to[i]).overlapped.push_back(from[i]);
    }
  });
}

cudaError_t remove_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                size_t count) {
  return device_call("cudaGraphRemoveDependencies", [&](Context& context) {
    for (size_t i = 0; i < count; ++i) {
      NodeList& dependencies = dependencies_at(context.graphs.graph(graph), from, to, i);
      require(!context.graphs.graph(graph).owns_memory(), cudaErrorNotSupported);
      require(std::erase(dependencies, from[i]) != 0);
      std::erase(context.graphs.node(to[i]).overlapped, from[i]);
    }
  });
}

cudaError_t get_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, void* edge_data,
                      size_t* count) {
  return device_call("cudaGraphGetEdges", [&](Context& context) {
    require((from == nullptr) == (to == nullptr));
    NodeList starts;
    NodeList ends;
    for (const auto& [handle, node] : context.graphs.graph(graph).nodes) {
      starts.insert(starts.end(), node.dependencies.begin(), node.dependencies.end());
      ends.resize(starts.size(), handle);
    }
    size_t room = required(count);
    hand_over(std::move(starts), from, &room);
    hand_over(std::move(ends), to, count);
    for (size_t i = 0; from != nullptr && i < room; ++i) describe_edge(context, from[i], to[i], edge_data, i);
  });
}

cudaError_t get_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, size_t* count) {
  return device_call("cudaGraphNodeGetDependencies", [&](Context& context) {
    hand_over(context.graphs.node(node).dependencies, nodes, count);
    for (size_t i = 0; nodes != nullptr && i < *count; ++i)
      describe_edge(context, nodes[i], node, edge_data, i);
  });
}

cudaError_t get_dependents(cudaGraphNode_t node, cudaGraphNode_t* nodes, void* edge_data, size_t* count) {
  return device_call("cudaGraphNodeGetDependentNodes", [&](Context& context) {
    NodeList found;
    for (const auto& [handle, other] : context.graphs.graph_of(node).nodes) {
      if (std::ranges::find(other.dependencies, node) != other.dependencies.end()) found.push_back(handle);
    }
    hand_over(std::move(found), nodes, count);
    for (size_t i = 0; nodes != nullptr && i < *count; ++i)
      describe_edge(context, node, nodes[i], edge_data, i);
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

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return device_call(__func__,
                     [&](Context& context) { required(executable) = instantiate(context, graph, flags); });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return device_call(__func__, [&](Context& context) {
    required(parameters).errNode_out = nullptr;
    parameters->result_out = cudaGraphInstantiateError;
    required(executable) = instantiate(context, graph, parameters->flags);
    parameters->result_out = cudaGraphInstantiateSuccess;
  });
}

/// It writes the nodes and edges, whatever details the flags ask for.
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned) {
  return device_call(__func__, [&](Context& context) {
    const std::string text = dot_text(context.graphs.graph(graph), context.platform.backend());
    std::FILE* file = std::fopen(&required(path), "w");
    require(file != nullptr, cudaErrorOperatingSystem);
    const bool written = std::fputs(text.c_str(), file) >= 0;
    require(std::fclose(file) == 0 && written, cudaErrorOperatingSystem);
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return cleanup_call(__func__, [&](Context& context) { context.graphs.destroy(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return launch_call(__func__, [&](Context& context) {
    submit(context, stream, GraphLaunch{context.graphs.executable(executable)});
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* outcome) {
  return device_call(__func__, [&](Context& context) {
    constexpr std::array kResults = {cudaGraphExecUpdateSuccess, cudaGraphExecUpdateErrorTopologyChanged,
                                     cudaGraphExecUpdateErrorNodeTypeChanged};
    required(outcome) = {.result =
                             kResults.at(static_cast<size_t>(context.graphs.update(executable, graph)))};
    require(outcome->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
