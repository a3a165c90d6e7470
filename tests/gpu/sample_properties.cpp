// Targets for the tests of the GPU back end. Those of `good` pass on any back end; each of `bad` has one bug.

#include <array>
#include <numeric>
#include <warpfuzz/warpfuzz.hpp>

#include "gpu/sample_kernels.hpp"

namespace {

using warpfuzz::Case;
using warpfuzz::require_cuda;
using Ints = warpfuzz::DeviceBuffer<int>;
using Values = std::vector<int>;

Values ramp(int count, int first) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

void expect(Case& c, const Values& expected, const Values& actual) {
  warpfuzz::expect_equal(c, "values", expected, actual);
}
void expect(Case& c, const Values& expected, const Ints& actual) {
  expect(c, expected, actual.download().values());
}

struct Pointer {
  int* to;
};

struct Stream {
  Stream() { cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking); }
  Stream(const Stream&) = delete;
  ~Stream() { cudaStreamDestroy(handle); }
  cudaStream_t handle = nullptr;
};

struct Event {
  explicit Event(cudaStream_t stream) {
    cudaEventCreate(&handle);
    cudaEventRecord(handle, stream);
  }
  Event(const Event&) = delete;
  ~Event() { cudaEventDestroy(handle); }
  cudaEvent_t handle = nullptr;
};

int* allocate_ints(Case& c, size_t count) {
  void* data = nullptr;
  require_cuda(c, cudaMalloc(&data, count * sizeof(int)), "cudaMalloc");
  return static_cast<int*>(data);
}

void add_one_shifted(Case& c, int count, int64_t shift) {
  const Ints in(c, "in", ramp(count, 0));
  const Ints out(c, "out", count);
  samples::add_one(out.data(), in.data(), count, shift);
  const Values actual = out.download().values();
  if (shift == 0) expect(c, ramp(count, 1), actual);
}

WARPFUZZ_PROPERTY("good.add_one", c) { add_one_shifted(c, c.integer("count", 1, 3000), 0); }

WARPFUZZ_PROPERTY("good.variables", c) {
  const int step = c.integer("step", 0, 100);
  Values values = {1, 0};
  cudaMemcpyToSymbol(samples::step_symbol(), &step, sizeof step);
  cudaMemcpyToSymbol(samples::total_symbol(), values.data(), sizeof(int));
  const warpfuzz::DeviceBuffer<Pointer> address(c, "address", 1);
  samples::step_variables(&address.data()->to);
  cudaMemcpyFromSymbol(values.data(), samples::total_symbol(), sizeof(int));
  cudaMemcpy(&values[1], address.download()[0].to, sizeof(int), cudaMemcpyDeviceToHost);
  expect(c, {1 + step, 7}, values);
}

WARPFUZZ_PROPERTY("good.reset", c) {
  Values values = {0};
  require_cuda(c, cudaDeviceReset(), "cudaDeviceReset");
  const warpfuzz::DeviceBuffer<Pointer> address(c, "address", 1);
  samples::step_variables(&address.data()->to);
  cudaMemcpyFromSymbol(values.data(), samples::total_symbol(), sizeof(int));
  expect(c, {15}, values);
}

WARPFUZZ_PROPERTY("good.print", c) {
  samples::print(42);
  samples::assert_zero(0);
  require_cuda(c, cudaDeviceSynchronize(), "the kernels");
}

WARPFUZZ_PROPERTY("good.device_malloc", c) {
  const int count = c.integer("count", 1, 100);
  require_cuda(c, cudaDeviceSetLimit(cudaLimitMallocHeapSize, size_t{16} << 20), "cudaDeviceSetLimit");
  const Ints sum(c, "sum", 1);
  samples::sum_on_heap(sum.data(), count);
  expect(c, {count * (count - 1) / 2}, sum);
}

WARPFUZZ_PROPERTY("good.cooperative", c) {
  constexpr int kMaxBlocks = 8192;
  const Ints count(c, "count", Values{0});
  const Ints seen(c, "seen", Values(kMaxBlocks));
  const int blocks = samples::count_blocks(count.data(), seen.data(), kMaxBlocks);
  Values expected(blocks, blocks);
  expected.resize(kMaxBlocks);
  expect(c, expected, seen);
}

WARPFUZZ_PROPERTY("good.shared_memory", c) {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, 0);
  const Ints out(c, "out", 1);
  samples::through_shared(out.data(), 9, static_cast<int>(properties.sharedMemPerBlockOptin));
  expect(c, {9}, out);
}

WARPFUZZ_PROPERTY("good.linked", c) {
  const int value = c.integer("value", -100, 100);
  const Ints out(c, "out", Values{value});
  samples::triple(out.data());
  expect(c, {3 * value}, out);
}

WARPFUZZ_PROPERTY("good.pinned", c) {
  const int count = c.integer("count", 1, 3000);
  const size_t bytes = count * sizeof(int);
  Values registered = ramp(count, 0);
  int* pinned = nullptr;
  require_cuda(c, cudaMallocHost(reinterpret_cast<void**>(&pinned), bytes), "cudaMallocHost");
  require_cuda(c, cudaHostRegister(registered.data(), bytes, 0), "cudaHostRegister");
  const Ints device(c, "device", count);
  const Stream stream;
  samples::add_one(pinned, registered.data(), count, 0, stream.handle);
  cudaMemcpyAsync(device.data(), pinned, bytes, cudaMemcpyHostToDevice, stream.handle);
  samples::add_one(pinned, device.data(), count, 0, stream.handle);
  cudaMemcpyAsync(registered.data(), pinned, bytes, cudaMemcpyHostToHost, stream.handle);
  require_cuda(c, cudaStreamSynchronize(stream.handle), "the stream");
  expect(c, ramp(count, 2), registered);
  cudaHostUnregister(registered.data());
  cudaFreeHost(pinned);
}

WARPFUZZ_PROPERTY("good.pitched", c) {
  const warpfuzz::MatrixShape shape = {c.integer("rows", 1, 9), 3, c.integer("stride", 3, 700)};
  const warpfuzz::DeviceMatrix<int> from(c, "from", shape, Values(shape.size(), 1));
  const warpfuzz::DeviceMatrix<int> to(c, "to", {shape.rows, 3, 4});
  cudaMemset2D(from.data() + 1, shape.stride * 4, 0, 4, shape.rows);
  cudaMemcpy2D(to.data(), 16, from.data(), shape.stride * 4, 12, shape.rows, cudaMemcpyDeviceToDevice);
  Values expected;
  while (expected.size() < shape.size()) expected.insert(expected.end(), {1, 0, 1});
  samples::store(to.data(), 0, expected[0] = 2);
  expect(c, expected, to.download().values());
}

/// Each step is ordered after the last in another way.
WARPFUZZ_PROPERTY("good.streams", c) {
  const Ints value(c, "value", Values{0});
  const Stream first;
  const Stream second;
  const auto step = [&](cudaStream_t stream) { samples::add_one(value.data(), value.data(), 1, 0, stream); };
  step(first.handle);
  const Event start(first.handle);
  cudaStreamWaitEvent(second.handle, start.handle);
  step(second.handle);
  const Event end(second.handle);
  const Ints other(c, "other", 1);
  samples::store(other.data(), 0, 1, second.handle);
  cudaEventSynchronize(end.handle);
  step(nullptr);
  step(cudaStreamPerThread);
  void* pooled = nullptr;
  cudaMallocAsync(&pooled, sizeof(int), nullptr);
  samples::add_one(static_cast<int*>(pooled), value.data(), 1);
  samples::add_one(value.data(), static_cast<int*>(pooled), 1);
  cudaFreeAsync(pooled, nullptr);
  expect(c, {6}, value);
  float milliseconds = 0;
  require_cuda(c, cudaEventElapsedTime(&milliseconds, start.handle, end.handle), "cudaEventElapsedTime");
  if (!(milliseconds > 0)) c.fail("time", "no time passed between two events");
}

WARPFUZZ_PROPERTY("good.graph", c) {
  const Ints values(c, "values", Values{0, 0, 0});
  int* const data = values.data();
  const Stream main;
  const Stream side;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamBeginCapture(main.handle, cudaStreamCaptureModeGlobal);
  samples::add_one(data, data + 2, 1, 0, main.handle);
  cudaStreamWaitEvent(side.handle, Event(main.handle).handle);
  samples::add_one(data + 2, data, 1, 0, main.handle);
  samples::add_one(data + 1, data, 1, 0, side.handle);
  cudaStreamWaitEvent(main.handle, Event(side.handle).handle);
  samples::add_one(data + 2, data + 1, 1, 0, main.handle);
  require_cuda(c, cudaStreamEndCapture(main.handle, &graph), "the capture");
  cudaGraphInstantiate(&runnable, graph, 0);
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(runnable, main.handle);
  cudaStreamSynchronize(main.handle);
  expect(c, {4, 5, 6}, values);
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
}

WARPFUZZ_PROPERTY("special.many_allocations", c) {
  std::vector<int*> blocks(2100);
  for (int*& block : blocks) block = allocate_ints(c, 1);
  samples::store(blocks.back(), 1, 0);
  for (int* block : blocks) cudaFree(block);
}

WARPFUZZ_PROPERTY("special.poison", c) {
  const int count = c.integer("count", 1, 3000);
  const Ints fresh(c, "fresh", count);
  expect(c, Values(count, 0x7f7f7f7f), fresh);
  samples::add_one(fresh.data(), fresh.data(), count);
}

/// The first kernel gives up after a second, unless the second one runs beside it.
WARPFUZZ_PROPERTY("special.overlap", c) {
  const Ints values(c, "values", Values{0, 0});
  const std::array<Stream, 2> streams;
  samples::store_later(values.data(), -1, 1000, values.data() + 1, streams[0].handle);
  samples::store_later(values.data() + 1, 8, 0, nullptr, streams[1].handle);
  cudaDeviceSynchronize();
  expect(c, {8, 8}, values);
}

WARPFUZZ_PROPERTY("special.managed", c) {
  int* values = nullptr;
  require_cuda(c, cudaMallocManaged(reinterpret_cast<void**>(&values), 8), "cudaMallocManaged");
  values[0] = 4;
  samples::add_one(values + 1, values, 1);
  cudaDeviceSynchronize();
  expect(c, {4, 5}, Values(values, values + 2));
  require_cuda(c, cudaFree(values), "cudaFree");
}

/// All that is free fits the runtime's count, but not the card.
WARPFUZZ_PROPERTY("special.out_of_memory", c) {
  size_t free = 0;
  size_t total = 0;
  cudaMemGetInfo(&free, &total);
  if (c.boolean("greedy")) const warpfuzz::DeviceBuffer<char> all(c, "all", free);
  add_one_shifted(c, 8, 0);
}

WARPFUZZ_PROPERTY("special.large", c) {
  const size_t count = c.large_bytes() / 16 / sizeof(int);
  const Ints ints(c, "ints", count + 1);
  samples::store(ints.data(), static_cast<int64_t>(count), 1);
  if (count != 0) c.fail("large", "the case is large");
}

WARPFUZZ_PROPERTY("special.lock", c) {
  std::vector<uint8_t> digits;
  for (const char* label : {"a", "b", "c", "d", "e", "f"}) digits.push_back(c.integer(label, 0, 15));
  const warpfuzz::DeviceBuffer<uint8_t> device(c, "digits", digits);
  const Ints opened(c, "opened", 1);
  samples::unlock(opened.data(), device.data());
  expect(c, {0}, opened);
}

WARPFUZZ_REGISTER {
  warpfuzz::register_property(
      {.name = "special.said_to_hang", .run = [](Case& c) { add_one_shifted(c, 1, 0); }, .may_hang = true});
}

WARPFUZZ_PROPERTY("bad.read_past_end", c) { add_one_shifted(c, 4 * c.integer("fours", 1, 100), 1); }
WARPFUZZ_PROPERTY("bad.read_before_start", c) { add_one_shifted(c, 4, -1); }
WARPFUZZ_PROPERTY("bad.wrapped_index", c) { add_one_shifted(c, 4, INT32_MIN); }

WARPFUZZ_PROPERTY("bad.write_in_slack", c) {
  const Ints out(c, "out", 3);
  samples::store(out.data(), 3, 0);
}

WARPFUZZ_PROPERTY("bad.read_after_free", c) {
  const Ints out(c, "out", 1);
  int* freed = allocate_ints(c, 1);
  cudaFree(freed);
  samples::add_one(out.data(), freed, 1);
}

WARPFUZZ_PROPERTY("bad.write_after_free", c) {
  int* freed = allocate_ints(c, 1);
  const warpfuzz::DeviceBuffer<Pointer> pointer(c, "pointer", std::vector{Pointer{freed}});
  cudaFree(freed);
  const Ints newer(c, "newer", 1);
  samples::store_through(&pointer.data()->to, 1);
}

WARPFUZZ_PROPERTY("bad.misaligned", c) {
  const warpfuzz::DeviceBuffer<char> bytes(c, "bytes", 16);
  samples::store(reinterpret_cast<int*>(bytes.data() + 1), 0, 1);
}

WARPFUZZ_PROPERTY("bad.second_of_three", c) {
  const Ints out(c, "out", 1);
  samples::store(out.data(), 0, 1);
  samples::assert_zero(1);
  samples::add_one(out.data(), out.data(), 1);
}

WARPFUZZ_PROPERTY("bad.unwritten_input", c) {
  const Ints in(c, "in", 1);
  const Ints out(c, "out", 1);
  samples::add_one(out.data(), in.data(), 1);
  expect(c, {1}, out);
}

WARPFUZZ_PROPERTY("bad.unordered_streams", c) {
  const Ints value(c, "value", Values{0});
  const Stream stream;
  samples::store_later(value.data(), 1, 5, nullptr, stream.handle);
  expect(c, {1}, value);
}

WARPFUZZ_PROPERTY("bad.slow", c) {
  const Ints out(c, "out", c.integer("count", 1, 100));
  samples::store_later(out.data(), 1, 3000);
}

}  // namespace
