#pragma once

// This header is the user's, although its path looks like one of the toolkit's.

__global__ void reverse_in_header(int* x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  x[threadIdx.x] = tile[63 - threadIdx.x];
}
