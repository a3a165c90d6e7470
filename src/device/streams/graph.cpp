#include "device/streams/graph.hpp"

#include <algorithm>
#include <queue>
#include <set>

namespace warpfuzz::device {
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
  std::unordered_map<NodeHandle, size_t> positions;
  for (const auto& [handle, node] : graph.nodes) positions.emplace(handle, positions.size());
  Shape shape;
  for (const auto& [handle, node] : graph.nodes) {
    std::vector<size_t>& edges = shape.emplace_back();
    for (NodeHandle dependency : node.dependencies) edges.push_back(positions.at(dependency));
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

bool Graph::owns_memory() const {
  return std::ranges::any_of(
      nodes, [](const auto& node) { return std::holds_alternative<PoolEvent>(node.second.work.action); });
}

ExecutableGraph::ExecutableGraph(Graph graph) : graph_(std::move(graph)) {
  std::vector<const Node*> nodes;
  nodes.reserve(graph_.nodes.size());
  for (const auto& [handle, node] : graph_.nodes) nodes.push_back(&node);
  Shape shape = shape_of(graph_);
  std::vector<size_t> step_of(nodes.size());
  bool has_host_node = false;
  for (const size_t position : launch_order(nodes, shape)) {
    const Action& action = nodes[position]->work.action;
    const bool is_host_node = std::holds_alternative<HostFunction>(action);
    const auto* child = std::get_if<GraphLaunch>(&action);
    has_work_behind_host_nodes_ |=
        (has_host_node && !is_host_node) || (child != nullptr && child->graph->has_work_behind_host_nodes());
    has_host_node |= is_host_node || child != nullptr;
    for (size_t& dependency : shape[position]) {
      dependency = step_of[dependency];
      steps_[dependency].has_dependents = true;
    }
    step_of[position] = steps_.size();
    steps_.push_back({nodes[position], std::move(shape[position])});
  }
}

GraphHandle Graphs::create() {
  return graphs_.try_emplace(static_cast<GraphHandle>(new_handle())).first->first;
}

GraphHandle Graphs::clone(GraphHandle original) {
  const Graph& source = graph(original);
  require(!source.owns_memory(), Error::NotSupported);
  GraphHandle copy = create();
  std::unordered_map<NodeHandle, NodeHandle> twins;
  for (const auto& [handle, old] : source.nodes) twins[handle] = add_node(copy, {}, old.work);
  for (const auto& [handle, old] : source.nodes) {
    for (NodeHandle dependency : old.dependencies)
      node(twins[handle]).dependencies.push_back(twins[dependency]);
    for (NodeHandle dependency : old.overlapped) node(twins[handle]).overlapped.push_back(twins[dependency]);
  }
  return copy;
}

void Graphs::destroy(GraphHandle graph) {
  for (const auto& [handle, node] : existing(graphs_, graph).nodes) owners_.erase(handle);
  graphs_.erase(graph);
}

Graph& Graphs::graph(GraphHandle graph) { return existing(graphs_, graph); }

NodeHandle Graphs::add_node(GraphHandle graph, NodeList dependencies, Work work) {
  Graph& owner = existing(graphs_, graph);
  for (NodeHandle dependency : dependencies) require(owner.nodes.contains(dependency));
  require(dependencies.size() < 2 ||
          std::set(dependencies.begin(), dependencies.end()).size() == dependencies.size());
  auto* handle = static_cast<NodeHandle>(new_handle());
  owner.nodes.emplace(handle, Node{std::move(work), std::move(dependencies)});
  owners_[handle] = graph;
  return handle;
}

void Graphs::destroy_node(NodeHandle node) {
  Graph& owner = graph_of(node);
  require(!owner.owns_memory(), Error::NotSupported);
  owner.nodes.erase(node);
  owners_.erase(node);
  for (auto& [handle, other] : owner.nodes) {
    std::erase(other.dependencies, node);
    std::erase(other.overlapped, node);
  }
}

Graph& Graphs::graph_of(NodeHandle node) { return graph(existing(owners_, node)); }

ExecutableHandle Graphs::instantiate(GraphHandle graph) {
  Graph& source = existing(graphs_, graph);
  require(!executables_.contains(source.last_instance) || !source.owns_memory(), Error::NotSupported);
  auto copy = std::make_shared<ExecutableGraph>(source);
  source.last_instance = static_cast<ExecutableHandle>(new_handle());
  return executables_.emplace(source.last_instance, std::move(copy)).first->first;
}

void Graphs::destroy(ExecutableHandle executable) { require(executables_.erase(executable) == 1); }

const std::shared_ptr<ExecutableGraph>& Graphs::executable(ExecutableHandle executable) {
  return existing(executables_, executable);
}

Node& Graphs::node(ExecutableHandle executable, NodeHandle node) {
  return existing(existing(executables_, executable)->graph().nodes, node);
}

GraphUpdate Graphs::update(ExecutableHandle executable, GraphHandle graph) {
  Graph& old = existing(executables_, executable)->graph();
  const Graph& fresh = existing(graphs_, graph);
  if (shape_of(old) != shape_of(fresh)) return GraphUpdate::TopologyChanged;
  const auto type = [](const auto& entry) { return entry.second.work.action.index(); };
  if (!std::ranges::equal(old.nodes, fresh.nodes, {}, type, type)) return GraphUpdate::NodeTypeChanged;
  auto source = fresh.nodes.begin();
  for (auto& [handle, node] : old.nodes) node.work = (source++)->second.work;
  return GraphUpdate::Success;
}

}  // namespace warpfuzz::device
