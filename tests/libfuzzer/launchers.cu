#include <memory>

#include "launchers.hpp"

namespace sample {

__global__ void double_one(int* x) { *x *= 2; }

__global__ void unsupported(int* x) {
  asm volatile("{ .reg .b32 a, b, c, d; tex.2dms.v4.s32.s32 {a, b, c, d}, [%0, {0, 0, 0, 0}]; }" ::"l"(x));
  *x = 1;
}

__global__ void two_faults(volatile int* x, bool first) {
  if (first) x[1] = 1;
  __syncthreads();
  if (!first) x[2] = 2;
}

void launch_on_last_row(int* matrix, int rows, int stride) {
  const int offset = (rows - 1) * stride;
  double_one<<<1, 1>>>(matrix + offset);
}

void launch_in_parts(int* x, int parts) {
  const std::unique_ptr<volatile int[]> blocks(new volatile int[4]);
  for (int part = 0; part < parts; ++part) blocks[part] = 1;
  double_one<<<blocks[0], 1>>>(x);
}

void launch_unsupported(int* x) { unsupported<<<1, 1>>>(x); }

void launch_two_faults(int* x, bool first) { two_faults<<<1, 1>>>(x, first); }

}  // namespace sample
