// It has a race in shared memory, and then uses memory that it has freed.
__global__ void swap_ends(int* x) {
  __shared__ int tile[64];
  tile[threadIdx.x] = x[threadIdx.x];
  x[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void clear(int* x) { *x = 0; }

int main() {
  int* x = nullptr;
  cudaMalloc(&x, 64 * sizeof(int));
  cudaMemset(x, 1, 64 * sizeof(int));
  swap_ends<<<1, 64>>>(x);
  cudaFree(x);
  clear<<<1, 1>>>(x);
  cudaDeviceSynchronize();
}
