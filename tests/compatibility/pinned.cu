#include <vector>

#include "warpfuzz/warpfuzz.hpp"

namespace pinned {

using namespace warpfuzz;

__global__ void double_all(int* x, int n) {
  if (threadIdx.x <= n) x[threadIdx.x] *= 2;
}

/// The kernel overruns its buffer once the block is rounded up.
WARPFUZZ_PROPERTY("pinned.kernel", c) {
  const int n = draw_dimension(c, "n", 1, 40);
  const DeviceBuffer<int> x(c, "x", draw_integers<int>(c, "x", n, -9, 9));
  double_all<<<1, n <= 32 ? n : 64>>>(x.data(), n);
}

/// Draws each kind of choice, and always fails, so that the finding describes the input.
WARPFUZZ_PROPERTY("pinned.choices", c) {
  c.integer("signed", INT64_MIN, INT64_MAX);
  c.integer("unsigned", uint64_t{0}, UINT64_MAX);
  c.boolean("flag");
  c.real<double>("double");
  c.bytes("bytes", 0, 8);
  c.seed("seed");
  c.alternative("mode", {"first", "second"});
  c.index(" odd {label} = 100% #1", 5);
  for (Collection terms(c, "term", 0, 4); terms.more();) c.real<float>("value");
  expect_true(c, "the choices", false);
}

/// The same for each kind of literal data.
WARPFUZZ_PROPERTY("pinned.literals", c) {
  draw_sparse_matrix<double>(c, "A");
  const MatrixShape shape = draw_matrix_shape(c, "B");
  draw_floats<float>(c, "B", shape.size());
  const int count = draw_dimension(c, "count", 0, 8);
  draw_integers<int64_t>(c, "keys", count);
  draw_big_integer(c, "number", 96);
  expect_true(c, "the literals", false);
}

}  // namespace pinned
