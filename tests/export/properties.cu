#include <vector>
#include <warpfuzz/warpfuzz.hpp>

namespace {

using warpfuzz::Case;
using warpfuzz::DeviceBuffer;

__constant__ float factor;

__global__ void scale(float* x) { x[threadIdx.x] = x[threadIdx.x] * factor + 1000.0F; }

__global__ void unrelated(int* x) { *x = 1; }

__global__ void gather(const int* const* rows, int* out) { out[threadIdx.x] = rows[threadIdx.x][4999]; }

struct FromOne {
  int* before_first;
  int last;
};

__global__ void mark_if(FromOne flags, const int* condition) {
  if (*condition != 7) flags.before_first[flags.last] = 1;
}

WARPFUZZ_PROPERTY("export.wrong_float", c) {
  const DeviceBuffer<int> other(c, "other", 1);
  unrelated<<<1, 1>>>(other.data());
  const float half = 0.5F;
  cudaMemcpyToSymbol(factor, &half, sizeof half);
  const DeviceBuffer<float> x(c, "int \"*/ \\", {0.25F, 0.2F});
  scale<<<1, 2>>>(x.data());
  warpfuzz::expect_equal(c, "\"half\"\\", 0.1F, x.download()[1]);
}

WARPFUZZ_PROPERTY("export.pointers", c) {
  std::vector<int> counts(5000);
  counts.back() = 42;
  const DeviceBuffer<int> row(c, "row", counts);
  int* managed = nullptr;
  cudaMallocManaged(&managed, 2 * sizeof(int));
  const DeviceBuffer<const int*> rows(c, "rows", std::vector<const int*>{row.data(), row.data()});
  gather<<<1, 2>>>(rows.data(), managed);
  cudaDeviceSynchronize();
  warpfuzz::expect_true(c, "the two differ", managed[0] != managed[1]);
  cudaFree(managed);
}

WARPFUZZ_PROPERTY("export.unset_managed", c) {
  int* managed = nullptr;
  cudaMallocManaged(&managed, sizeof(int));
  const DeviceBuffer<int> flags(c, "flags", {0});
  mark_if<<<1, 1>>>({flags.data() - 1, 1}, managed);
  cudaFree(managed);
}

WARPFUZZ_PROPERTY("export.host_race", c) {
  int* pinned = nullptr;
  cudaMallocHost(&pinned, sizeof(int));
  unrelated<<<1, 1>>>(pinned);
  *static_cast<volatile int*>(pinned) = c.integer("n", 2, 3);
  cudaFreeHost(pinned);
}

WARPFUZZ_PROPERTY("export.host_only", c) {
  const DeviceBuffer<int> x(c, "x", 1);
  unrelated<<<1, 1>>>(x.data());
  cudaMemset(x.data(), 0, 8);
}

}  // namespace
