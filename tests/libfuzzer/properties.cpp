#include <cuda_runtime.h>

#include <vector>

#include "../cli/kernels.hpp"
#include "launchers.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace sample {
namespace {

using namespace warpfuzz;

int* volatile nowhere = nullptr;

WARPFUZZ_PROPERTY("launcher.row+index32", c) {
  const MatrixShape shape = draw_matrix_shape(c, "matrix", {.min_rows = 1, .min_cols = 1});
  const DeviceMatrix<int> matrix(c, "matrix", shape, std::vector<int>(shape.size()));
  launch_on_last_row(matrix.data(), static_cast<int>(shape.rows), static_cast<int>(shape.stride));
}

WARPFUZZ_PROPERTY("launcher.parts+overrun", c) {
  const DeviceBuffer<int> x(c, "x", std::vector{1});
  launch_in_parts(x.data(), c.integer("parts", 1, 5));
}

WARPFUZZ_PROPERTY("launcher.texture+unsupported", c) {
  const DeviceBuffer<int> x(c, "x", 1);
  launch_unsupported(x.data());
}

WARPFUZZ_PROPERTY("launcher.lines+two", c) {
  const DeviceBuffer<int> x(c, "x", 1);
  const bool first = c.boolean("first");
  c.integer("unused", 0, 1000);
  launch_two_faults(x.data(), first);
}

/// The runtime catches the host's faults on pinned memory that a copy is using, and must pass on the others.
WARPFUZZ_PROPERTY("launcher.pinned+null", c) {
  const DeviceBuffer<int> x(c, "x", std::vector{1});
  int* pinned = nullptr;
  require_cuda(c, cudaMallocHost(&pinned, sizeof(int)), "cudaMallocHost");
  cudaMemcpyAsync(pinned, x.data(), sizeof(int), cudaMemcpyDeviceToHost);
  *(c.boolean("early read") ? pinned : nowhere) = 1;
  cudaDeviceSynchronize();
  cudaFreeHost(pinned);
}

/// As a library does, it keeps a buffer and what it has learnt of the device.
void keeps_state(Case& c) {
  static int* const kept = [] {
    int* memory = nullptr;
    cudaMalloc(&memory, sizeof(int));
    return memory;
  }();
  cudaMemset(kept, 0, sizeof(int));
  launch_twice(kept, 1);
  cudaDeviceProp properties{};
  require_cuda(c, cudaGetDeviceProperties(&properties, 0), "cudaGetDeviceProperties");
  static const int kMajor = properties.major;
  expect_equal(c, "the device stays the same", kMajor, properties.major);
}

WARPFUZZ_REGISTER {
  register_property({"library.state", keeps_state, {"h100", "v100"}});
  static int set_ups = 0;
  const auto after_set_up = [](Case& c) {
    launch_twice(DeviceBuffer<int>(c, "x", std::vector{1}).data(), 1);
    expect_equal(c, "set-ups", 1, set_ups);
  };
  register_property({"library.set_up", after_set_up, {"h100"}, [] { ++set_ups; }});
}

}  // namespace
}  // namespace sample
