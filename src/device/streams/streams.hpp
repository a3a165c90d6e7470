#pragma once

#include <condition_variable>
#include <unordered_map>

#include "device/device.hpp"
#include "device/streams/captures.hpp"
#include "device/streams/host_functions.hpp"
#include "device/streams/stream.hpp"

namespace warpfuzz::runtime {

/// Streams and events: the order of work.
class Streams {
 public:
  Streams(Device& device, Graphs& graphs);

  cudaStream_t create(StreamKind kind, int priority = 0);
  void destroy(cudaStream_t stream);
  /// Knows the default streams too. Null if there is no such stream.
  Stream* find(cudaStream_t handle);
  Stream& stream(cudaStream_t handle);

  cudaEvent_t create_event(unsigned flags);
  void destroy(cudaEvent_t event);
  Event& event(cudaEvent_t handle);

  /// Executes the work, or captures it.
  void submit(Stream& stream, Work work, Waiting waiting = Waiting::AsAsyncCall);
  void record(Event& event, Stream& stream);
  void wait(Stream& stream, const Event& event);

  // Work is always done, so a query is a synchronisation too.
  void synchronize(Stream& stream, const Call& call);
  void synchronize(const Event& event, const Call& call);
  void synchronize_all(const Call& call);

  HostFunctions& host_functions() { return host_functions_; }
  Captures& captures() { return captures_; }
  bool empty() const { return streams_.empty() && events_.empty(); }
  void destroy_all();
  void begin_case();

 private:
  /// The timelines that one graph launch has taken from its stream.
  struct Branches {
    Stream& stream;
    size_t used = 0;
  };

  void order_after_defaults(Stream& stream);
  void await_predecessors(Stream& stream, HostFunctions::Patience patience);
  void publish(const Stream& stream);
  bool follows_host_function(const Clock& clock) const;
  bool is_held_back(const Work& work);
  void execute(const Work& work, Lane lane, Waiting waiting, Branches& branches);
  void run_graph(const ExecutableGraph& graph, Lane lane, Branches& branches);
  void run_node(const Work& work, Lane lane, Branches& branches);

  Device& device_;
  Captures captures_;
  Stream legacy_;
  Clock blocking_work_;  ///< All the work of the streams that the legacy stream waits for.
  std::unordered_map<cudaStream_t, Stream> streams_;
  std::unordered_map<cudaEvent_t, Event> events_;
  /// Submissions that may run or wait for a host function midway, during which the runtime is unlocked. Other
  /// threads' work waits if it follows one of them.
  std::vector<Moment> unfinished_;
  std::condition_variable_any finished_;
  HostFunctions host_functions_;
};

}  // namespace warpfuzz::runtime
