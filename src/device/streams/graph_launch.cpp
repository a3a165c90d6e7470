#include "device/streams/graph_launch.hpp"

#include "device/memory/graph_memory.hpp"
#include "device/memory/transfers.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::device {
namespace {

class NodeSubmitter {
 public:
  NodeSubmitter(std::vector<QueueId>& branches, PendingWork& pending, Dispatcher& dispatcher)
      : branches_(branches), pending_(pending), dispatcher_(dispatcher) {}

  /// A node continues the queue of a dependency that is still the last on it, so a chain needs only one.
  void submit(const ExecutableGraph& graph, StreamPosition position) {
    std::vector<Submitted> done;
    done.reserve(graph.steps().size());
    // Even if a node is rejected, later work must follow those before it.
    const ScopeExit join([&] {
      for (size_t i = 0; i < done.size(); ++i) {
        if (!graph.steps()[i].has_dependents || done.size() < graph.steps().size())
          position.clock.join(done[i].clock);
      }
    });
    std::optional<QueueId> own_queue = position.queue;
    for (const auto& [node, dependencies, has_dependents] : graph.steps()) {
      Submitted& current =
          done.emplace_back(Submitted{position.clock, std::exchange(own_queue, std::nullopt)});
      for (const size_t dependency : dependencies) {
        current.clock.join(done[dependency].clock);
        if (!current.open_queue) std::swap(current.open_queue, done[dependency].open_queue);
      }
      if (!current.open_queue) current.open_queue = take_branch();
      if (!node->enabled) continue;
      StreamPosition place = {*current.open_queue, current.clock, "a graph", position.device};
      for (size_t i = 0; i < dependencies.size(); ++i) {
        if (std::ranges::count(node->overlapped, node->dependencies[i]) != 0)
          place.overlapped.push_back(done[dependencies[i]].ticket);
      }
      submit(node->work, place);
      current.ticket = {place.queue, current.clock.tick_of(place.queue)};
    }
  }

 private:
  struct Submitted {
    Clock clock;
    std::optional<QueueId> open_queue;
    Ticket ticket;
  };

  QueueId take_branch() {
    if (used_ == branches_.size()) branches_.push_back(pending_.new_queue());
    return branches_[used_++];
  }

  void submit(const Work& work, const StreamPosition& position) {
    if (const auto* child = std::get_if<GraphLaunch>(&work.action)) return submit(*child->graph, position);
    if (const auto* event = std::get_if<PoolEvent>(&work.action)) {
      GraphMemory& memory = event->of_graph->owner;
      event->frees ? memory.mark_freed(event->base) : memory.mark_allocated(*event->of_graph);
    }
    if (!does_nothing(work.action)) dispatcher_.submit(work, position, false);
  }

  std::vector<QueueId>& branches_;
  size_t used_ = 0;
  PendingWork& pending_;
  Dispatcher& dispatcher_;
};

bool allocates_what_is_allocated(const ExecutableGraph::Step& step) {
  const auto* event = std::get_if<PoolEvent>(&step.node->work.action);
  return event != nullptr && !event->frees && event->of_graph->owner.is_allocated(event->base);
}

}  // namespace

void launch_graph(ExecutableGraph& graph, StreamPosition position, std::vector<QueueId>& branches,
                  PendingWork& pending, Dispatcher& dispatcher) {
  require(graph.frees_on_launch || std::ranges::none_of(graph.steps(), allocates_what_is_allocated));
  pending.clear_if_complete(graph.last_launch);
  position.clock.join(graph.last_launch);
  NodeSubmitter(branches, pending, dispatcher).submit(graph, position);
  graph.last_launch = position.clock;
}

}  // namespace warpfuzz::device
