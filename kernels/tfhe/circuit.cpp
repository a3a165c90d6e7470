#include <algorithm>
#include <memory>

#include "tfhe/common.hpp"
#include "tfhe/schedule.hpp"

namespace TFHE_NAMESPACE {
namespace {

struct Failure {
  cudaError_t status;
};

void check(cudaError_t status) {
  if (status != cudaSuccess) throw Failure{status};
}

template <class T>
using Owned = std::unique_ptr<T, cudaError_t (*)(void*)>;
using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

template <class T, class Allocate>
Owned<T> allocate(size_t count, Allocate allocator, cudaError_t (*release)(void*)) {
  void* memory = nullptr;
  check(allocator(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), release};
}

Event record_event(cudaStream_t stream) {
  cudaEvent_t created = nullptr;
  check(cudaEventCreateWithFlags(&created, cudaEventDisableTiming));
  Event event(created, cudaEventDestroy);
  check(cudaEventRecord(created, stream));
  return event;
}

/// Words that both the host and the device can address.
#ifdef PLANT_MANAGED_TOUCH
class Mirror {
 public:
  explicit Mirror(size_t count) : words_(allocate<Torus>(count, allocate_managed, cudaFree)) {}

  Torus* host() const { return words_.get(); }
  Torus* device() const { return words_.get(); }
  void upload(size_t /*first*/, size_t /*count*/, cudaStream_t /*stream*/) const {}
  void download(size_t /*first*/, size_t /*count*/, cudaStream_t /*stream*/) const {}

 private:
  static cudaError_t allocate_managed(void** memory, size_t size) { return cudaMallocManaged(memory, size); }

  Owned<Torus> words_;
};
#else
class Mirror {
 public:
  explicit Mirror(size_t count)
      : host_(allocate<Torus>(count, cudaMallocHost, cudaFreeHost)),
        device_(allocate<Torus>(count, cudaMalloc, cudaFree)) {}

  Torus* host() const { return host_.get(); }
  Torus* device() const { return device_.get(); }
  void upload(size_t first, size_t count, cudaStream_t stream) const {
    check(
        cudaMemcpyAsync(device() + first, host() + first, count * sizeof(Torus), cudaMemcpyDefault, stream));
  }
  void download(size_t first, size_t count, cudaStream_t stream) const {
    check(
        cudaMemcpyAsync(host() + first, device() + first, count * sizeof(Torus), cudaMemcpyDefault, stream));
  }

 private:
  Owned<Torus> host_;
  Owned<Torus> device_;
};
#endif

class Evaluation {
 public:
  Evaluation(const Context& context, const Circuit& circuit, std::vector<Torus>& wires)
      : context_(context),
        streams_(circuit.streams),
        wires_(wires),
        width_(size_t{1} + context.parameters.lwe_dimension),
        launches_(schedule(circuit, wires.size() / width_)),
        mirror_(wires.size()),
        gates_(allocate<Gate>(circuit.steps.size(), cudaMalloc, cudaFree)) {}

  void run() {
    for (const Launch& launch : launches_) enqueue(launch);
    for (const Launch& launch : launches_) {
      for (const size_t wire : launch.downloads) mirror_.download(wire * width_, width_, stream_of(launch));
    }
    for (cudaStream_t stream : streams_) check(cudaStreamSynchronize(stream));
    for (const Launch& launch : launches_) {
      for (const size_t wire : launch.downloads) copy_wire(wire, mirror_.host(), wires_.data());
    }
  }

 private:
  cudaStream_t stream_of(const Launch& launch) const { return streams_[launch.stream]; }

  void copy_wire(size_t wire, const Torus* from, Torus* to) const {
    for (size_t word = wire * width_; word < (wire + 1) * width_; ++word) to[word] = from[word];
  }

  void enqueue(const Launch& launch) {
    const Batch batch = {launch.gates.size(), stream_of(launch)};
    for (const size_t earlier : launch.after) check(cudaStreamWaitEvent(batch.stream, ends_[earlier].get()));
    for (const size_t wire : launch.uploads) {
      copy_wire(wire, wires_.data(), mirror_.host());
      mirror_.upload(wire * width_, width_, batch.stream);
    }
    Gate* const gates = gates_.get() + gates_enqueued_;
    gates_enqueued_ += batch.count;
    check(cudaMemcpyAsync(gates, launch.gates.data(), batch.count * sizeof(Gate), cudaMemcpyHostToDevice,
                          batch.stream));
    check(apply_gates(context_, batch, gates, mirror_.device()));
    ends_.push_back(record_event(batch.stream));
  }

  const Context& context_;
  const std::vector<cudaStream_t>& streams_;
  std::vector<Torus>& wires_;
  size_t width_;
  std::vector<Launch> launches_;
  Mirror mirror_;
  Owned<Gate> gates_;
  size_t gates_enqueued_ = 0;
  std::vector<Event> ends_;
};

bool fits(const Circuit& circuit, size_t wire_count) {
  const auto exists = [&](uint32_t wire) { return wire < wire_count; };
  return circuit.batch_limit > 0 &&
         std::all_of(circuit.steps.begin(), circuit.steps.end(), [&](const Step& step) {
           const Gate& gate = step.gate;
           return step.stream < circuit.streams.size() && gate.kind <= GateKind::Copy &&
                  exists(gate.output) &&
                  std::all_of(gate.inputs, gate.inputs + input_count(gate.kind), exists);
         });
}

}  // namespace

cudaError_t evaluate(const Context& context, const Circuit& circuit, std::vector<Torus>& wires) {
  if (!is_valid(context.parameters)) return cudaErrorInvalidValue;
  const size_t width = size_t{1} + context.parameters.lwe_dimension;
  if (wires.size() % width != 0 || !fits(circuit, wires.size() / width)) return cudaErrorInvalidValue;
  try {
    if (!circuit.steps.empty()) Evaluation(context, circuit, wires).run();
    return cudaSuccess;
  } catch (const Failure& failure) {
    return failure.status;
  }
}

}  // namespace TFHE_NAMESPACE
