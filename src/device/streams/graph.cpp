#include "device/streams/graph.hpp"

#include <algorithm>
#include <queue>

namespace warpfuzz::runtime {
namespace {

template <class Map>
auto& existing(Map& map, typename Map::key_type key) {
  const auto found = map.find(key);
  require(found != map.end());
  return found->second;
}

/// The dependencies of each node, by position.
using Shape = std::vector<std::vector<size_t>>;

Shape shape_of(const Graph& graph) {
  std::unordered_map<cudaGraphNode_t, size_t> positions;
  for (const auto& [handle, node] : graph.nodes) positions.emplace(handle, positions.size());
  Shape shape;
  for (const auto& [handle, node] : graph.nodes) {
    std::vector<size_t>& edges = shape.emplace_back();
    for (cudaGraphNode_t dependency : node.dependencies) edges.push_back(positions.at(dependency));
  }
  return shape;
}

/// The positions of the nodes, in the order of `ExecutableGraph::steps`.
std::vector<size_t> launch_order(const std::vector<const Node*>& nodes, const Shape& shape) {
  using Rank = std::pair<bool, size_t>;
  std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ready;
  const auto make_ready = [&](size_t i) {
    ready.emplace(std::holds_alternative<HostFunction>(nodes[i]->work.action), i);
  };
  Shape dependents(shape.size());
  std::vector<size_t> unmet(shape.size());
  for (size_t i = 0; i < shape.size(); ++i) {
    for (const size_t dependency : shape[i]) dependents[dependency].push_back(i);
    unmet[i] = shape[i].size();
    if (unmet[i] == 0) make_ready(i);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top().second);
    ready.pop();
    for (const size_t dependent : dependents[order.back()]) {
      if (--unmet[dependent] == 0) make_ready(dependent);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

}  // namespace

void* new_handle() {
  static uintptr_t last = 0x1000;
  return reinterpret_cast<void*>(last += 0x10);
}

ExecutableGraph::ExecutableGraph(Graph graph) : graph_(std::move(graph)) {
  std::vector<const Node*> nodes;
  nodes.reserve(graph_.nodes.size());
  for (const auto& [handle, node] : graph_.nodes) nodes.push_back(&node);
  Shape shape = shape_of(graph_);
  std::vector<size_t> step_of(nodes.size());
  for (const size_t position : launch_order(nodes, shape)) {
    for (size_t& dependency : shape[position]) {
      dependency = step_of[dependency];
      steps_[dependency].has_dependents = true;
    }
    step_of[position] = steps_.size();
    steps_.push_back({nodes[position], std::move(shape[position])});
  }
}

cudaGraph_t Graphs::create() {
  return graphs_.try_emplace(static_cast<cudaGraph_t>(new_handle())).first->first;
}

cudaGraph_t Graphs::clone(cudaGraph_t original) {
  const Graph& source = graph(original);
  cudaGraph_t copy = create();
  std::unordered_map<cudaGraphNode_t, cudaGraphNode_t> twins;
  for (const auto& [handle, old] : source.nodes) twins[handle] = add_node(copy, {}, old.work);
  for (const auto& [handle, old] : source.nodes) {
    for (cudaGraphNode_t dependency : old.dependencies)
      node(twins[handle]).dependencies.push_back(twins[dependency]);
  }
  return copy;
}

void Graphs::destroy(cudaGraph_t graph) {
  for (const auto& [handle, node] : existing(graphs_, graph).nodes) owners_.erase(handle);
  graphs_.erase(graph);
}

Graph& Graphs::graph(cudaGraph_t graph) { return existing(graphs_, graph); }

cudaGraphNode_t Graphs::add_node(cudaGraph_t graph, NodeList dependencies, Work work) {
  Graph& owner = existing(graphs_, graph);
  for (cudaGraphNode_t dependency : dependencies) require(owner.nodes.contains(dependency));
  auto* handle = static_cast<cudaGraphNode_t>(new_handle());
  owner.nodes.emplace(handle, Node{std::move(work), std::move(dependencies)});
  owners_[handle] = graph;
  return handle;
}

void Graphs::destroy_node(cudaGraphNode_t node) {
  Graph& owner = graph_of(node);
  owner.nodes.erase(node);
  owners_.erase(node);
  for (auto& [handle, other] : owner.nodes) std::erase(other.dependencies, node);
}

Graph& Graphs::graph_of(cudaGraphNode_t node) { return graph(existing(owners_, node)); }

cudaGraphExec_t Graphs::instantiate(cudaGraph_t graph) {
  auto copy = std::make_shared<ExecutableGraph>(existing(graphs_, graph));
  return executables_.emplace(static_cast<cudaGraphExec_t>(new_handle()), std::move(copy)).first->first;
}

void Graphs::destroy(cudaGraphExec_t executable) { require(executables_.erase(executable) == 1); }

const std::shared_ptr<ExecutableGraph>& Graphs::executable(cudaGraphExec_t executable) {
  return existing(executables_, executable);
}

Node& Graphs::node(cudaGraphExec_t executable, cudaGraphNode_t node) {
  return existing(existing(executables_, executable)->graph().nodes, node);
}

cudaGraphExecUpdateResult Graphs::update(cudaGraphExec_t executable, cudaGraph_t graph) {
  Graph& old = existing(executables_, executable)->graph();
  const Graph& fresh = existing(graphs_, graph);
  if (shape_of(old) != shape_of(fresh)) return cudaGraphExecUpdateErrorTopologyChanged;
  const auto type = [](const auto& entry) { return entry.second.work.action.index(); };
  if (!std::ranges::equal(old.nodes, fresh.nodes, {}, type, type))
    return cudaGraphExecUpdateErrorNodeTypeChanged;
  auto source = fresh.nodes.begin();
  for (auto& [handle, node] : old.nodes) node.work = (source++)->second.work;
  return cudaGraphExecUpdateSuccess;
}

}  // namespace warpfuzz::runtime
