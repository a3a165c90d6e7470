#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/work.hpp"

namespace warpfuzz::runtime {

/// Handles are numbers that are never used twice, so a stale one is always noticed.
void* new_handle();

using NodeList = std::vector<cudaGraphNode_t>;

struct Node {
  Work work;
  NodeList dependencies;
  bool enabled = true;
};

struct Graph {
  std::map<cudaGraphNode_t, Node> nodes;  ///< In the order of their creation.

  /// Each node after its dependencies, and otherwise in the order of creation. A cycle is an invalid value.
  NodeList in_launch_order() const;
};

/// The program's graphs. An executable graph is a copy that keeps the handles of the nodes.
class Graphs {
 public:
  cudaGraph_t create();
  cudaGraph_t clone(cudaGraph_t original);
  void destroy(cudaGraph_t graph);
  Graph& graph(cudaGraph_t graph);

  cudaGraphNode_t add_node(cudaGraph_t graph, NodeList dependencies, Work work);
  void destroy_node(cudaGraphNode_t node);
  Graph& graph_of(cudaGraphNode_t node);
  Node& node(cudaGraphNode_t node) { return graph_of(node).nodes.at(node); }

  cudaGraphExec_t instantiate(cudaGraph_t graph);
  void destroy(cudaGraphExec_t executable);
  const std::shared_ptr<Graph>& executable(cudaGraphExec_t executable);
  Node& node(cudaGraphExec_t executable, cudaGraphNode_t node);
  /// Takes over the work of a graph of the same shape.
  cudaGraphExecUpdateResult update(cudaGraphExec_t executable, cudaGraph_t graph);

 private:
  std::unordered_map<cudaGraph_t, Graph> graphs_;
  std::unordered_map<cudaGraphNode_t, cudaGraph_t> owners_;
  std::unordered_map<cudaGraphExec_t, std::shared_ptr<Graph>> executables_;
};

}  // namespace warpfuzz::runtime
