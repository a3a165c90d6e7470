#include "maths.cuh"

__device__ void store_sum(int* out, int sum) { *out = sum; }
