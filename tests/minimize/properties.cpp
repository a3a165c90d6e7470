#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>

#include "kernels.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace buggy {
namespace {

using namespace warpfuzz;

WARPFUZZ_PROPERTY("two.overruns", c) {
  const int n = draw_dimension(c, "n", 1, 200);
  const DeviceBuffer<int> in(c, "in", draw_integers<int>(c, "in", n));
  const DeviceBuffer<int> out(c, "out", n);
  const int skip = c.integer("skip", 0, 5);
  launch_copy(in.data(), out.data(), n, skip, c.integer("pad", 0, 9));
}

WARPFUZZ_PROPERTY("two.equal_lines", c) {
  const DeviceBuffer<int> out(c, "out", std::vector<int>(4));
  const int first = c.integer("first", 0, 6);
  launch_bump(out.data(), first, c.integer("second", 0, 6));
}

WARPFUZZ_PROPERTY("two.reverse", c) {
  std::vector<int> values(size_t{2} * kThreads);
  std::iota(values.begin(), values.end(), 1);
  const DeviceBuffer<int> in(c, "in", values);
  const DeviceBuffer<int> out(c, "out", values.size());
  const bool hurried = c.boolean("hurried");
  launch_reverse(in.data(), out.data(), hurried, c.integer("key", 0, 100));
  expect_equal(c, "reversed", std::vector(values.rbegin(), values.rend()), out.download());
}

WARPFUZZ_PROPERTY("three.exchange", c) {
  const DeviceBuffer<int> out(c, "out", kThreads);
  launch_exchange(out.data(), c.integer("shift", 0, 9));
}

WARPFUZZ_PROPERTY("streams.either_side", c) {
  const DeviceBuffer<int> buffer(c, "buffer", std::vector<int>(1));
  const DeviceBuffer<int> copy(c, "copy", 1);
  std::vector<cudaStream_t> streams(2);
  for (cudaStream_t& stream : streams) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaDeviceSynchronize();
  const bool writes_first = c.boolean("writes first");
  for (const bool writes : {writes_first, !writes_first}) {
    if (writes) cudaMemsetAsync(buffer.data(), 1, sizeof(int), streams[0]);
    if (!writes)
      cudaMemcpyAsync(copy.data(), buffer.data(), sizeof(int), cudaMemcpyDeviceToDevice, streams[1]);
  }
  cudaDeviceSynchronize();
  for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
}

WARPFUZZ_PROPERTY("needs.schedule", c) {
  const int blocks = c.integer("blocks", 1, 20);
  const DeviceBuffer<int> last(c, "last", std::vector<int>(1));
  launch_last_block(last.data(), blocks);
  expect_equal(c, "last block", blocks - 1, last.download()[0]);
}

WARPFUZZ_REGISTER {
  const auto greedy = [](Case& c) {
    const DeviceBuffer<int> out(c, "out", std::vector<int>(1));
    launch_greedy(out.data(), c.integer("KiB", size_t{0}, size_t{160}) * 1024);
  };
  register_property({"needs.model", greedy, {"h100", "v100", "t4"}});
}

WARPFUZZ_PROPERTY("host.trouble", c) {
  const size_t trouble = c.alternative("trouble", {"none", "wrong result", "crash", "hang"});
  const int n = c.integer("n", 0, 100) * (std::getenv("BUGGY_CHANGED") == nullptr ? 1 : 2);
  c.digest(&n, sizeof n);
  if (n < 17 || std::getenv("BUGGY_FIXED") != nullptr) return;
  if (trouble == 2) std::abort();
  if (trouble == 3) {
    std::fclose(std::fopen("hanging", "w"));
    while (true) pause();
  }
  expect_true(c, "n is small", trouble == 0);
}

/// Counts in a file of the working folder, so that a fresh worker goes on where the last one stopped.
bool is_every_fourth_run() {
  FILE* runs = std::fopen("runs", "a");
  if (runs == nullptr) std::abort();
  std::fputc('.', runs);
  const long count = std::ftell(runs);
  std::fclose(runs);
  return count % 4 == 0;
}

WARPFUZZ_PROPERTY("host.flaky", c) {
  const int n = c.integer("n", 0, 100000);
  expect_true(c, "luck holds", !is_every_fourth_run() || n < 1234);
}

}  // namespace
}  // namespace buggy
