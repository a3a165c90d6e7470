#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "device/work.hpp"

namespace warpfuzz::runtime {

/// Handles are numbers that are never used twice, so a stale one is always noticed.
void* new_handle();

using NodeList = std::vector<cudaGraphNode_t>;

struct Node {
  Work work;
  NodeList dependencies;
  bool enabled = true;
  std::vector<void*> arguments;  ///< What `cudaGraphKernelNodeGetParams` last gave: they point into `work`.
};

struct Graph {
  std::map<cudaGraphNode_t, Node> nodes;  ///< In the order of their creation.
};

/// A copy of a graph, which keeps the handles of its nodes. Their work may change, but not their edges.
class ExecutableGraph {
 public:
  struct Step {
    const Node* node;
    std::vector<size_t> dependencies;  ///< Earlier steps.
    bool has_dependents = false;
  };

  /// A cycle is an invalid value.
  explicit ExecutableGraph(Graph graph);
  ExecutableGraph(const ExecutableGraph&) = delete;
  ExecutableGraph& operator=(const ExecutableGraph&) = delete;

  Graph& graph() { return graph_; }
  /// Each node after its dependencies, and otherwise in the order of creation. Host nodes come as late as
  /// they can, since one that has run hides races with the work before it.
  const std::vector<Step>& steps() const { return steps_; }

 private:
  Graph graph_;
  std::vector<Step> steps_;
};

/// The program's graphs, by their handles.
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
  const std::shared_ptr<ExecutableGraph>& executable(cudaGraphExec_t executable);
  Node& node(cudaGraphExec_t executable, cudaGraphNode_t node);
  /// Takes over the work of a graph of the same shape.
  cudaGraphExecUpdateResult update(cudaGraphExec_t executable, cudaGraph_t graph);

 private:
  std::unordered_map<cudaGraph_t, Graph> graphs_;
  std::unordered_map<cudaGraphNode_t, cudaGraph_t> owners_;
  std::unordered_map<cudaGraphExec_t, std::shared_ptr<ExecutableGraph>> executables_;
};

}  // namespace warpfuzz::runtime
