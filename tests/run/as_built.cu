// nvcc itself builds this program, with a static runtime and no line information. Its argument chooses what
// it does.
#include <cstdio>
#include <cstring>

__global__ void name_the_branch(int* out) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  *out = 2;
#else
  *out = 1;
#endif
}

__global__ void race_twice(int* out) {
  out[0] = threadIdx.x;
  __syncthreads();
  out[1] = threadIdx.x;
}

__device__ __forceinline__ void race_on(int& slot, int* out) {
  slot = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = slot;
}

__device__ __forceinline__ void users_functor(int* out) {
  __shared__ int users;
  race_on(users, out);
}

namespace cub {

__global__ void store_to_a_dummy_slot(int* out) {
  __shared__ int dummy;
  race_on(dummy, out);
}

__global__ void apply_a_functor(int* out) { users_functor(out); }

__global__ void store_at(int* out, int index) { out[index] = 1; }

void overrun(int* out) { store_at<<<1, 1>>>(out, 2); }

}  // namespace cub

void overrun_here(int* out) { cub::overrun(out); }
void overrun_there(int* out) { cub::overrun(out); }

int main(int /*argc*/, char** argv) {
  const auto is = [&](const char* mode) { return std::strcmp(argv[1], mode) == 0; };
  int* out = nullptr;
  cudaMalloc(&out, 2 * sizeof(int));
  name_the_branch<<<1, 1>>>(out);
  int branch = 0;
  cudaMemcpy(&branch, out, sizeof branch, cudaMemcpyDeviceToHost);
  std::puts(branch == 2 ? "specific" : "generic");
  if (is("races")) race_twice<<<1, 2>>>(out);
  if (is("dummy")) cub::store_to_a_dummy_slot<<<1, 2>>>(out);
  if (is("functor")) cub::apply_a_functor<<<1, 2>>>(out);
  if (is("here")) overrun_here(out);
  if (is("there")) overrun_there(out);
  if (is("streams")) {
    // The legacy default stream would wait for the other one.
    cudaStream_t other = nullptr;
    cudaStreamCreate(&other);
    name_the_branch<<<1, 1, 0, other>>>(out);
    cudaMemsetAsync(out, 0, sizeof(int));
  }
  return cudaDeviceSynchronize();
}
