#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdlib>
#include <typeinfo>

#include "kernels.hpp"
#include "warpfuzz/warpfuzz.hpp"

namespace sample {
namespace {

using namespace warpfuzz;

/// `threads_for` gives the number of threads to launch for n elements.
void twice_property(Case& c, int (*threads_for)(int)) {
  const int n = draw_dimension(c, "n", 1, 200);
  std::vector<int> x = draw_integers<int>(c, "x", n, -1000, 1000);
  const DeviceBuffer<int> device(c, "x", x);
  launch_twice(device.data(), threads_for(n));
  for (int& value : x) value *= 2;
  expect_equal(c, "2x", x, device.download());
}

void column_property(Case& c, const MatrixLimits& limits, int rows_missed) {
  const MatrixShape shape = draw_matrix_shape(c, "matrix", limits);
  const std::vector<int> values = draw_integers<int>(c, "values", shape.size());
  const DeviceMatrix<int> matrix(c, "matrix", shape, values);
  const DeviceBuffer<int> column(c, "column", shape.rows);
  launch_first_column(matrix.data(), static_cast<int>(shape.rows) - rows_missed,
                      static_cast<int>(shape.stride), column.data());
  std::vector<int> expected(shape.rows);
  for (size_t row = 0; row < expected.size(); ++row) expected[row] = values[row * shape.cols];
  expect_equal(c, "column", expected, column.download());
  expect_equal(c, "matrix", values, matrix.download());
}

void count_to(Case& c, uint64_t turns) {
  const DeviceBuffer<uint64_t> out(c, "out", 1);
  launch_count_to(turns, out.data());
  require_cuda(c, cudaDeviceSynchronize(), "count_to");
}

WARPFUZZ_REGISTER {
  register_property({"vector.twice", [](Case& c) { twice_property(c, [](int n) { return n; }); }});
  register_property(
      {"vector.twice+overrun", [](Case& c) { twice_property(c, [](int n) { return n > 32 ? n + 1 : n; }); }});
  register_property(
      {"vector.twice+short", [](Case& c) { twice_property(c, [](int n) { return std::min(n, 4); }); }});
  register_property({"vector.column", [](Case& c) {
                       column_property(c, {.min_rows = 1, .min_cols = 1, .max_extent = INT32_MAX}, 0);
                     }});
  register_property(
      {"vector.column+index32", [](Case& c) { column_property(c, {.min_rows = 1, .min_cols = 1}, 0); }});
  register_property({"vector.column+unwritten", [](Case& c) {
                       column_property(c, {.min_rows = 2, .min_cols = 1, .max_extent = 9999}, 1);
                     }});
  register_property({"device.count", [](Case& c) { count_to(c, 2000); }});
  register_property({"device.count+endless", [](Case& c) { count_to(c, UINT64_MAX); }});
}

WARPFUZZ_PROPERTY("device.halve", c) {
  const int x = c.integer("x", 0, 1000);
  const DeviceBuffer<int> device(c, "x", std::vector{x});
  launch_halve(device.data());
  expect_equal(c, "half", std::vector{x / 2}, device.download());
}

WARPFUZZ_PROPERTY("device.count+relaunch", c) {
  while (true) count_to(c, 100);
}

WARPFUZZ_PROPERTY("device.lock+magic", c) {
  const uint32_t first_key = c.integer("first", 0U, UINT32_MAX);
  const uint32_t second_key = c.integer("second", 0U, UINT32_MAX);
  const DeviceBuffer<int> out(c, "out", 1);
  launch_locked(first_key, second_key, out.data());
}

WARPFUZZ_PROPERTY("device.fault+aborts", c) {
  const int reaction = c.integer("reaction", 0, 3);
  launch_twice(nullptr, 1);
  if (cudaDeviceSynchronize() == cudaSuccess) return;
  if (reaction == 0) std::abort();
  if (reaction == 1) std::exit(1);
  if (reaction == 2) throw std::bad_cast();
  expect_true(c, "it ran", false);
}

}  // namespace
}  // namespace sample
