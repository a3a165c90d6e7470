#include <algorithm>

#include "warpfuzz/warpfuzz.hpp"

namespace {

using namespace warpfuzz;

template <class Index>
__global__ void add_one(const int* x, int* y, int64_t n) {
  const Index i = static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + 1;
}

/// It is right in all but the far elements.
__global__ void add_one_below_2_to_the_30(const int* x, int* y, int64_t n) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + (i >> 30 == 0 ? 1 : 2);
}

__global__ void add_one_in_strides(const int* x, int* y, int64_t n) {
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < n;
       i += int64_t{gridDim.x} * blockDim.x)
    y[i] = x[i] + 1;
}

void check_add_one(Case& c, void (*kernel)(const int*, int*, int64_t), int64_t most_blocks = INT32_MAX) {
  const int64_t n = draw_huge_dimension(c, "n", 1, 2000);
  const Pattern<int> x = repeat(draw_integers<int>(c, "x", 61, -100, 100), n);
  const DeviceBuffer<int> in(c, "x", x);
  const DeviceBuffer<int> out(c, "y", n);
  kernel<<<std::min((n + 255) / 256, most_blocks), 256>>>(in.data(), out.data(), n);
  expect_equal(c, "y", computed(n, [&](size_t i) { return x[i] + 1; }), out.download());
}

}  // namespace

WARPFUZZ_PROPERTY("huge.add", c) { check_add_one(c, add_one<int64_t>); }
WARPFUZZ_PROPERTY("huge.add_in_strides", c) { check_add_one(c, add_one_in_strides, 2048); }
WARPFUZZ_PROPERTY("huge.add+index32", c) { check_add_one(c, add_one<unsigned>); }
WARPFUZZ_PROPERTY("huge.add+far", c) { check_add_one(c, add_one_below_2_to_the_30); }

WARPFUZZ_PROPERTY("huge.reads_every_element", c) {
  const DeviceBuffer<int> in(c, "x", std::vector<int>(4096, c.integer("x", 0, 9)));
  const DeviceBuffer<int> out(c, "y", 4096);
  add_one<int><<<16, 256>>>(in.data(), out.data(), 4096);
  const std::vector<int> y = out.download().values();
  expect_true(c, "all are positive", *std::min_element(y.begin(), y.end()) > 0);
}
