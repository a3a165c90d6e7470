#include "runtime/streams/graph.hpp"

#include <algorithm>
#include <set>

namespace warpfuzz::runtime {
namespace {

template <class Map>
auto& existing(Map& map, typename Map::key_type key) {
  const auto found = map.find(key);
  require(found != map.end());
  return found->second;
}

/// The dependencies of each node, by position.
std::vector<std::vector<size_t>> shape_of(const Graph& graph) {
  std::unordered_map<cudaGraphNode_t, size_t> positions;
  for (const auto& [handle, node] : graph.nodes) positions.emplace(handle, positions.size());
  std::vector<std::vector<size_t>> shape;
  for (const auto& [handle, node] : graph.nodes) {
    std::vector<size_t>& edges = shape.emplace_back();
    for (cudaGraphNode_t dependency : node.dependencies) edges.push_back(positions.at(dependency));
  }
  return shape;
}

}  // namespace

void* new_handle() {
  static uintptr_t last = 0x1000;
  return reinterpret_cast<void*>(last += 0x10);
}

NodeList Graph::in_launch_order() const {
  std::unordered_map<cudaGraphNode_t, NodeList> dependents;
  std::unordered_map<cudaGraphNode_t, size_t> unmet;
  std::set<cudaGraphNode_t> ready;
  for (const auto& [handle, node] : nodes) {
    for (cudaGraphNode_t dependency : node.dependencies) dependents[dependency].push_back(handle);
    unmet[handle] = node.dependencies.size();
    if (node.dependencies.empty()) ready.insert(handle);
  }
  NodeList order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (cudaGraphNode_t dependent : dependents[order.back()]) {
      if (--unmet[dependent] == 0) ready.insert(dependent);
    }
  }
  require(order.size() == nodes.size());
  return order;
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
  auto copy = std::make_shared<Graph>(existing(graphs_, graph));
  copy->in_launch_order();
  return executables_.emplace(static_cast<cudaGraphExec_t>(new_handle()), std::move(copy)).first->first;
}

void Graphs::destroy(cudaGraphExec_t executable) { require(executables_.erase(executable) == 1); }

const std::shared_ptr<Graph>& Graphs::executable(cudaGraphExec_t executable) {
  return existing(executables_, executable);
}

Node& Graphs::node(cudaGraphExec_t executable, cudaGraphNode_t node) {
  return existing(existing(executables_, executable)->nodes, node);
}

cudaGraphExecUpdateResult Graphs::update(cudaGraphExec_t executable, cudaGraph_t graph) {
  Graph& old = *existing(executables_, executable);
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
