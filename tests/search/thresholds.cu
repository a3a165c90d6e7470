// Each target fails only behind a size threshold that its generator knows nothing of.
#include <cstdint>
#include <vector>
#include <warpfuzz/warpfuzz.hpp>

namespace {

using warpfuzz::Case;
using warpfuzz::DeviceBuffer;

__global__ void mark(int* out, int value) { *out = value; }

/// Only one lane of one warp sees the count pass the capacity.
__global__ void count_odd(const uint8_t* bytes, int size, int* count, int* spilled) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size && bytes[i] % 2 == 1 && atomicAdd(count, 1) >= 9000) atomicExch(spilled, 1);
}

/// The last tile is mishandled just where a second pass begins.
__global__ void pad(int rows, int* wrong) {
  const int cells = rows * 24 + 8;
  if (cells > 700001 && cells < 700050) *wrong = 1;
}

void expect_zero(Case& c, const DeviceBuffer<int>& out) {
  warpfuzz::expect_equal(c, "out", 0, out.download()[0]);
}

WARPFUZZ_PROPERTY("threshold.long_list", c) {
  int size = 0;
  for (warpfuzz::Collection items(c, "item", 0, 10000); items.more(); ++size) c.integer("value", 0, 9);
  const DeviceBuffer<int> items(c, "items", size);
  const DeviceBuffer<int> out(c, "out", {0});
  mark<<<1, 1>>>(out.data(), size > 3000 ? 1 : 0);
  expect_zero(c, out);
}

WARPFUZZ_PROPERTY("threshold.full_table", c) {
  const DeviceBuffer<uint8_t> bytes(c, "bytes", c.bytes("bytes", 1, 100000));
  const DeviceBuffer<int> count(c, "count", {0});
  const DeviceBuffer<int> out(c, "out", {0});
  count_odd<<<bytes.size() / 128 + 1, 128>>>(bytes.data(), bytes.size(), count.data(), out.data());
  expect_zero(c, out);
}

WARPFUZZ_PROPERTY("threshold.just_past", c) {
  const DeviceBuffer<int> out(c, "out", {0});
  pad<<<1, 1>>>(c.integer("rows", 1, 50'000'000), out.data());
  expect_zero(c, out);
}

/// The launcher alone knows the limit, and every side must be large at once.
WARPFUZZ_PROPERTY("threshold.large_volume", c) {
  size_t volume = 1;
  for (const char* side : {"batch", "heads", "rows", "cols", "depth"})
    volume *= warpfuzz::draw_dimension(c, side, 1, 90);
  const DeviceBuffer<char> tensor(c, "tensor", volume);
  const DeviceBuffer<int> out(c, "out", {0});
  mark<<<1, 1>>>(out.data(), volume > 4'000'000'000 ? 1 : 0);
  expect_zero(c, out);
}

}  // namespace
