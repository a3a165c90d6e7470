// The tests find a line by the word in its comment.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>
#include <warpfuzz/warpfuzz.hpp>

namespace {

using warpfuzz::Case;
using warpfuzz::DeviceBuffer;

constexpr int kBlock = 64;

__global__ void scale_reversed(const int* in, int* out, int* total, int n) {
  __shared__ int tile[kBlock];
  const int i = threadIdx.x;
  if (i < n) tile[i] = 3 * in[i] + 7;   // ARITHMETIC
  __syncthreads();                      // BARRIER
  if (i >= n) return;                   // GUARD
  out[i] = tile[n - 1 - i];             // STORE
  atomicAdd(total, in[i]);              // ATOMIC
  if (in[i] == 123456789) out[i] ^= n;  // RARE
}

__global__ void soften(float* x, int* k, long long* wide) {
  *x = expf(*x);                // EXPONENTIAL
  *k = *k / 4;                  // DIVISION
  wide[0] = wide[1] / wide[2];  // WIDE
}

__global__ void count_down(int* n, int step) {
  for (volatile int left = *n; left != 0;) left = left - step;  // LOOP
}

__device__ int table[4];
__global__ void fill_table() { table[threadIdx.x] = 5 * threadIdx.x; }  // SET-UP
__global__ void look_up(int* x) { *x = table[*x]; }

__global__ void never_launched(int* x) { *x += 1; }  // IDLE

template <int N>
__global__ void never_compiled(int* x) {
  *x += N;  // TEMPLATE
}

void scale(Case& c, bool compares) {
  std::vector<int> in(c.integer("n", 1, kBlock));
  for (int& value : in) value = c.integer("value", -100, 100);
  const DeviceBuffer<int> device_in(c, "in", in);
  const DeviceBuffer<int> out(c, "out", std::vector<int>(in.size()));
  const DeviceBuffer<int> total(c, "total", {0});
  scale_reversed<<<1, kBlock>>>(device_in.data(), out.data(), total.data(), in.size());
  if (!compares) return;
  warpfuzz::expect_equal(c, "total", std::accumulate(in.begin(), in.end(), 0), total.download()[0]);
  std::reverse(in.begin(), in.end());
  for (int& value : in) value = 3 * value + 7;
  warpfuzz::expect_equal(c, "out", in, out.download());
}

WARPFUZZ_PROPERTY("scale.strong", c) { scale(c, true); }
WARPFUZZ_PROPERTY("scale.weak", c) { scale(c, false); }

WARPFUZZ_PROPERTY("other.library_code", c) {
  const DeviceBuffer<float> x(c, "x", {1.0F});
  const DeviceBuffer<int> k(c, "k", {c.integer("k", -9, 9)});
  const DeviceBuffer<long long> wide(c, "wide", {0, 7, 2});
  soften<<<1, 1>>>(x.data(), k.data(), wide.data());
}

WARPFUZZ_PROPERTY("other.loop", c) {
  const DeviceBuffer<int> n(c, "n", {c.integer("n", 1, 9)});
  count_down<<<1, 1>>>(n.data(), 1);
}

WARPFUZZ_PROPERTY("other.table", c) {
  static const bool kIsFilled = (fill_table<<<1, 4>>>(), true);
  const int index = c.integer("index", 0, 3);
  const DeviceBuffer<int> x(c, "x", {index});
  if (kIsFilled) look_up<<<1, 1>>>(x.data());
  warpfuzz::expect_equal(c, "x", 5 * index, x.download()[0]);
}

WARPFUZZ_PROPERTY("other.failing", c) {
  const DeviceBuffer<int> x(c, "x", {0});
  if (c.integer("n", 0, 1) == 2) never_launched<<<1, 1>>>(x.data());
  look_up<<<1, 1>>>(x.data() + 1);
}

}  // namespace
