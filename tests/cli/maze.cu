#include "maze.hpp"

namespace sample {

/// A loop of its own for each room, so that every count is new coverage.
template <int kRoom>
__device__ void walk_rooms(const int* steps, volatile int* out) {
#pragma unroll 1
  for (int step = 0; step < steps[kRoom]; ++step) *out = step + kRoom;
  if constexpr (kRoom + 1 < kRooms) walk_rooms<kRoom + 1>(steps, out);
}

__global__ void walk(const int* steps, int* out) {
  walk_rooms<0>(steps, out);
  if (steps[0] == 77) {
    *static_cast<volatile int*>(out) = -1;
    __threadfence();
  }
}

void launch_walk(const int* steps, int* out) { walk<<<1, 1>>>(steps, out); }

}  // namespace sample
