#include "maths.cuh"

__device__ void store_sum(int* out, int addend) { *out = addend + FROM_IMPORT; }
