#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "device/handles.hpp"
#include "device/work.hpp"

namespace warpfuzz::device {

using NodeList = std::vector<NodeHandle>;

struct Node {
  Work work;
  NodeList dependencies;
  NodeList overlapped;  ///< The edges from these dependencies are programmatic.
  bool enabled = true;
  std::vector<void*> arguments;  ///< What `cudaGraphKernelNodeGetParams` last gave: they point into `work`.
};

struct Graph {
  std::map<NodeHandle, Node> nodes;  ///< They are in the order of their creation.
  ExecutableHandle last_instance = nullptr;

  /// A graph with allocation or free nodes cannot be cloned, be a child, lose nodes or edges, or have two
  /// instances.
  bool owns_memory() const;
};

enum class GraphUpdate : uint8_t { Success, TopologyChanged, NodeTypeChanged };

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
  /// Whether a node other than a host node may have to wait for one.
  bool has_work_behind_host_nodes() const { return has_work_behind_host_nodes_; }

  Clock last_launch;  ///< Each launch follows the one before it, whatever their streams.
  bool frees_on_launch = false;

 private:
  Graph graph_;
  std::vector<Step> steps_;
  bool has_work_behind_host_nodes_ = false;
};

/// The program's graphs, by their handles.
class Graphs {
 public:
  GraphHandle create();
  GraphHandle clone(GraphHandle original);
  void destroy(GraphHandle graph);
  Graph& graph(GraphHandle graph);

  NodeHandle add_node(GraphHandle graph, NodeList dependencies, Work work);
  void destroy_node(NodeHandle node);
  Graph& graph_of(NodeHandle node);
  Node& node(NodeHandle node) { return graph_of(node).nodes.at(node); }

  ExecutableHandle instantiate(GraphHandle graph);
  void destroy(ExecutableHandle executable);
  const std::shared_ptr<ExecutableGraph>& executable(ExecutableHandle executable);
  Node& node(ExecutableHandle executable, NodeHandle node);
  /// Takes over the work of a graph of the same shape.
  GraphUpdate update(ExecutableHandle executable, GraphHandle graph);

 private:
  std::unordered_map<GraphHandle, Graph> graphs_;
  std::unordered_map<NodeHandle, GraphHandle> owners_;
  std::unordered_map<ExecutableHandle, std::shared_ptr<ExecutableGraph>> executables_;
};

}  // namespace warpfuzz::device
