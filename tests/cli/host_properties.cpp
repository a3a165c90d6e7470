#include <cuda_runtime_api.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "kernels.hpp"
#include "warpfuzz/warpfuzz.hpp"

/// Properties that misbehave in host code.
namespace sample {
namespace {

using namespace warpfuzz;

/// A search that launches nothing is an error.
void launch_something(Case& c) { launch_count_to(0, DeviceBuffer<uint64_t>(c, "state", 1).data()); }

bool is_large(Case& c) { return c.integer("n", 0, 100) >= 17; }

void* volatile escaped = nullptr;

void touch(size_t bytes) {
  escaped = std::malloc(bytes);
  if (escaped != nullptr) std::memset(escaped, 1, bytes);
}

int recurse(int depth) { return depth < 0 ? 0 : recurse(depth + 1) + 1; }

WARPFUZZ_PROPERTY("host.crash+throw", c) {
  const int n = c.integer("n", 0, 100);
  if (n >= 17) throw std::runtime_error("bad size " + std::to_string(n));
}

WARPFUZZ_PROPERTY("host.crash+abort", c) {
  if (!is_large(c)) return;
  std::fputs("last words\n", stderr);
  std::abort();
}

WARPFUZZ_PROPERTY("host.crash+exit", c) {
  if (is_large(c)) std::exit(0);
}

WARPFUZZ_PROPERTY("host.crash+null", c) {
  if (is_large(c)) *static_cast<int*>(escaped) = 1;
}

WARPFUZZ_PROPERTY("host.crash+stack", c) {
  if (is_large(c)) recurse(0);
}

/// On the way down from its wrong result, shrinking passes cases that crash.
WARPFUZZ_PROPERTY("host.two+bugs", c) {
  const int64_t n = c.integer("n", 0, 1000000, [](Rng& rng) { return rng.between(1000, 1000000); });
  if (n > 0 && n < 500) std::abort();
  expect_true(c, "n is small", n < 500);
}

WARPFUZZ_PROPERTY("host.loop+forever", c) {
  launch_something(c);
  if (!c.boolean("loop")) return;
  if (const char* path = std::getenv("SAMPLE_PID_FILE")) {
    FILE* file = std::fopen(path, "w");
    if (file == nullptr) std::abort();
    std::fprintf(file, "%d\n", getpid());
    std::fclose(file);
  }
  while (true) usleep(1000);
}

WARPFUZZ_PROPERTY("host.memory+host", c) {
  launch_something(c);
  if (c.boolean("greedy", 0.2)) {
    touch(size_t{200} << 20);
    sleep(100);
  }
}

WARPFUZZ_PROPERTY("host.memory+device", c) {
  launch_something(c);
  if (!c.boolean("greedy", 0.2)) return;
  const std::vector<int> block(size_t{1} << 18, 1);
  std::vector<DeviceBuffer<int>> buffers;
  buffers.reserve(100);
  while (buffers.size() < 100) buffers.emplace_back(c, "block", block);
  expect_true(c, "the cap holds", false);
}

WARPFUZZ_PROPERTY("host.memory+leak", c) {
  launch_something(c);
  touch(size_t{2} << 20);
}

WARPFUZZ_PROPERTY("host.memory+untouched-leak", c) {
  launch_something(c);
  void* block = nullptr;
  if (cudaMalloc(&block, size_t{3} << 30) != cudaSuccess) std::abort();
}

WARPFUZZ_PROPERTY("host.input+unrepeatable", c) {
  static int calls = 0;
  const DeviceBuffer<int> buffer(c, "counter", std::vector<int>{++calls});
}

WARPFUZZ_PROPERTY("host.input+rejected", c) { c.reject(); }

WARPFUZZ_PROPERTY("host.input+choosy", c) {
  c.assume(c.index("n", 4) == 0);
  launch_something(c);
}

WARPFUZZ_PROPERTY("host.input+unused", c) { c.integer("n", 0, 9); }

WARPFUZZ_PROPERTY("host.input+empty-range", c) { c.integer("n", 1, 0); }

WARPFUZZ_REGISTER {
  if (std::getenv("SAMPLE_BAD_TABLE") != nullptr) throw std::runtime_error("no table");
}

WARPFUZZ_PROPERTY("host.input+changing", c) {
  launch_something(c);
  const int scale = std::getenv("SAMPLE_CHANGED") == nullptr ? 1 : 2;
  const int n = c.integer("n", 1, 100);
  const DeviceBuffer<int> buffer(c, "scaled", std::vector<int>{n * scale});
  expect_true(c, "n is small", n < 17);
}

WARPFUZZ_PROPERTY("host.state+flaky", c) {
  launch_something(c);
  static int calls = 0;
  expect_true(c, "the worker is young", ++calls < 30);
}

WARPFUZZ_REGISTER {
  static int set_ups = 0;
  const auto on_old_cards = [](Case& c) {
    launch_something(c);
    cudaDeviceProp properties{};
    require_cuda(c, cudaGetDeviceProperties(&properties, 0), "cudaGetDeviceProperties");
    expect_equal(c, "set-ups", 1, set_ups);
    expect_true(c, "the card is new", properties.major >= 8);
  };
  register_property({"host.models+old", on_old_cards, {"h100", "v100"}, [] { ++set_ups; }});
}

}  // namespace
}  // namespace sample
