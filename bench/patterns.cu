// Ways in which kernels use memory and threads, at any size. `patterns` lists them. `patterns NAME SIZE` runs
// one and prints the device bytes that it touched, how much the process grew and its peak size in bytes, and
// the CPU seconds. All data is made on the device, so under `warpfuzz run` what is held is the emulator's.
#include <cuda_runtime.h>
#include <sys/resource.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

constexpr unsigned kBlock = 256;
constexpr unsigned kWidth = 1024;

__device__ unsigned thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

__device__ unsigned mixed(unsigned value) {
  value = (value ^ (value >> 16)) * 0x7feb352dU;
  return (value ^ (value >> 15)) * 0x846ca68bU;
}

__global__ void add(const float* x, float* y, unsigned count) {
  for (unsigned i = thread_number(); i < count; i += gridDim.x * blockDim.x) y[i] += x[i];
}

template <class Pixel>
__global__ void blur(const Pixel* in, Pixel* out, unsigned height) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x == 0 || y == 0 || x + 1 >= kWidth || y + 1 >= height) return;
  float sum = 0;
  for (unsigned row = y - 1; row <= y + 1; ++row) {
    for (unsigned column = x - 1; column <= x + 1; ++column) sum += in[row * kWidth + column];
  }
  out[y * kWidth + x] = static_cast<Pixel>(sum / 9);
}

__global__ void transpose(const float* in, float* out, unsigned height) {
  const unsigned i = thread_number();
  out[i % kWidth * height + i / kWidth] = in[i];
}

__global__ void advance_one_field(float3* points) { points[thread_number()].y += 1; }

template <class Element>
__global__ void gather(const Element* in, Element* out, unsigned count) {
  out[thread_number()] = in[mixed(thread_number()) % count];
}

__global__ void count_keys(const unsigned* keys, unsigned* bins, unsigned bin_count) {
  atomicAdd(&bins[mixed(keys[thread_number()] + thread_number()) % bin_count], 1);
}

__global__ void sum_in_last_block(const unsigned* values, unsigned* sums, unsigned* finished) {
  __shared__ unsigned sum;
  if (threadIdx.x == 0) sum = 0;
  __syncthreads();
  atomicAdd(&sum, values[thread_number()]);
  __syncthreads();
  if (threadIdx.x != 0) return;
  sums[blockIdx.x] = sum;
  __threadfence();
  if (atomicAdd(finished, 1) + 1 != gridDim.x) return;
  __threadfence();
  for (unsigned block = 1; block < gridDim.x; ++block) sums[0] += sums[block];
}

__global__ void search(unsigned* found) {
  if (mixed(thread_number()) == 1) *found = thread_number();
}

void require(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorName(status));
  std::exit(1);
}

class Arrays {
 public:
  template <class T>
  T* zeros(size_t count) {
    T* array = nullptr;
    require(cudaMalloc(&array, count * sizeof(T)));
    require(cudaMemset(array, 0, count * sizeof(T)));
    bytes_ += count * sizeof(T);
    return array;
  }
  size_t bytes() const { return bytes_; }

 private:
  size_t bytes_ = 0;
};

template <class Pixel>
void blur_image(Arrays& a, unsigned n) {
  blur<<<dim3(kWidth / 16, n / kWidth / 16), dim3(16, 16)>>>(a.zeros<Pixel>(n), a.zeros<Pixel>(n),
                                                             n / kWidth);
}

void launch_often(Arrays& a, unsigned n) {
  const float* x = a.zeros<float>(kBlock);
  float* y = a.zeros<float>(kBlock);
  for (unsigned launch = 0; launch < n / 64; ++launch) add<<<1, kBlock>>>(x, y, kBlock);
}

/// Each launch reads other elements, and all stay pending.
void gather_often(Arrays& a, unsigned n) {
  const float* in = a.zeros<float>(n);
  float* out = a.zeros<float>(n);
  for (unsigned launch = 0; launch < 4; ++launch) gather<<<n / kBlock, kBlock>>>(in, out, n - launch);
}

/// `n` is a multiple of 16 rows of `kWidth`.
struct Pattern {
  std::string_view name;
  void (*run)(Arrays& a, unsigned n);
};

constexpr Pattern kPatterns[] = {
    {"coalesced",
     [](Arrays& a, unsigned n) { add<<<n / kBlock, kBlock>>>(a.zeros<float>(n), a.zeros<float>(n), n); }},
    {"grid-stride",
     [](Arrays& a, unsigned n) { add<<<64, kBlock>>>(a.zeros<float>(n), a.zeros<float>(n), n); }},
    {"float-stencil", blur_image<float>},
    {"byte-stencil", blur_image<uint8_t>},
    {"transpose",
     [](Arrays& a, unsigned n) {
       transpose<<<n / kBlock, kBlock>>>(a.zeros<float>(n), a.zeros<float>(n), n / kWidth);
     }},
    {"one-field",
     [](Arrays& a, unsigned n) { advance_one_field<<<n / kBlock, kBlock>>>(a.zeros<float3>(n)); }},
    {"random-gather",
     [](Arrays& a, unsigned n) { gather<<<n / kBlock, kBlock>>>(a.zeros<float>(n), a.zeros<float>(n), n); }},
    {"repeated-gather", gather_often},
    {"random-bytes",
     [](Arrays& a, unsigned n) {
       gather<<<n / kBlock, kBlock>>>(a.zeros<uint8_t>(n), a.zeros<uint8_t>(n), n);
     }},
    {"random-atomics",
     [](Arrays& a, unsigned n) {
       count_keys<<<n / kBlock, kBlock>>>(a.zeros<unsigned>(n), a.zeros<unsigned>(n / 4), n / 4);
     }},
    {"fenced-sum",
     [](Arrays& a, unsigned n) {
       sum_in_last_block<<<n / kBlock, kBlock>>>(a.zeros<unsigned>(n), a.zeros<unsigned>(n / kBlock),
                                                 a.zeros<unsigned>(1));
     }},
    {"threads-alone", [](Arrays& a, unsigned n) { search<<<n / 16, kBlock>>>(a.zeros<unsigned>(1)); }},
    {"launches-alone", launch_often},
};

long peak_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

void measure(const Pattern& pattern, unsigned size) {
  require(cudaFree(nullptr));
  const long before = peak_bytes();
  const std::clock_t start = std::clock();
  Arrays arrays;
  pattern.run(arrays, size);
  require(cudaGetLastError());
  require(cudaDeviceSynchronize());
  std::printf("%zu %ld %ld %.4f\n", arrays.bytes(), peak_bytes() - before, peak_bytes(),
              static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

}  // namespace

int main(int argc, char** argv) {
  const unsigned long size = argc == 3 ? std::strtoul(argv[2], nullptr, 10) : 0;
  for (const Pattern& pattern : kPatterns) {
    if (argc == 1) std::puts(pattern.name.data());
    if (size == 0 || size % (16 * kWidth) != 0 || pattern.name != argv[1]) continue;
    measure(pattern, size);
    return 0;
  }
  if (argc == 1) return 0;
  std::fprintf(stderr, "Usage: patterns [NAME SIZE], with a size that is a multiple of %u\n", 16 * kWidth);
  return 2;
}
