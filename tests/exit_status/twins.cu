// Each property has two bugs that are blamed on one line, and the variable BUGS names those that are present.
// Version 0.1 wrote tests/compatibility/samples/twins from this file, so its text must stay as it is.
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "warpfuzz/warpfuzz.hpp"

namespace twins {

using namespace warpfuzz;

constexpr int kThreads = 64;

struct Bugs {
  bool first;
  bool second;
};

Bugs draw_bugs(Case& c) {
  const char* present = std::getenv("BUGS");
  const size_t n = c.index("n", 8);
  return {n == 3 && std::strstr(present, "first") != nullptr,
          n == 6 && std::strstr(present, "second") != nullptr};
}

struct Cell {
  int value;
  __device__ void operator=(int other) { value = other; }
};

template <bool kFirst, bool kSecond>
__global__ void two_races(int* out) {
  __shared__ Cell first_tile[kThreads];
  __shared__ Cell second_tile[kThreads];
  const int own = threadIdx.x;
  first_tile[own].value = second_tile[own].value = 0;
  __syncthreads();
  first_tile[own] = own + 1;
  if constexpr (!kFirst) __syncthreads();
  out[own] = first_tile[kThreads - 1 - own].value;
  __syncthreads();
  second_tile[own] = own + 2;
  if constexpr (!kSecond) __syncthreads();
  out[own] += second_tile[kThreads - 1 - own].value;
}

__device__ void store(int* x, int index) { x[index] = 1; }

__global__ void two_overruns(int* x, int first_index, int second_index) {
  store(x, first_index);
  store(x, second_index);
}

__device__ __noinline__ void store_apart(int* x, int index) { x[index] = 2; }

__global__ void two_calls(int* x, int first_index, int second_index) {
  store_apart(x, first_index);
  store_apart(x, second_index);
}

void require_sound(bool is_faulty) {
  if (is_faulty) throw std::invalid_argument("bad size");
}

void choose_device(Case& c, bool is_faulty) {
  require_cuda(c, cudaSetDevice(is_faulty ? 9999 : 0), "cudaSetDevice");
}

WARPFUZZ_PROPERTY("twins.races", c) {
  const Bugs bugs = draw_bugs(c);
  const DeviceBuffer<int> out(c, "out", kThreads);
  const auto kernel = bugs.first    ? two_races<true, false>
                      : bugs.second ? two_races<false, true>
                                    : two_races<false, false>;
  kernel<<<1, kThreads>>>(out.data());
}

WARPFUZZ_PROPERTY("twins.overruns", c) {
  const Bugs bugs = draw_bugs(c);
  const DeviceBuffer<int> x(c, "x", 1);
  two_overruns<<<1, 1>>>(x.data(), bugs.first, bugs.second);
}

WARPFUZZ_PROPERTY("twins.calls", c) {
  const Bugs bugs = draw_bugs(c);
  const DeviceBuffer<int> x(c, "x", 1);
  two_calls<<<1, 1>>>(x.data(), bugs.first, bugs.second);
}

WARPFUZZ_PROPERTY("twins.throws", c) {
  const Bugs bugs = draw_bugs(c);
  two_overruns<<<1, 1>>>(DeviceBuffer<int>(c, "x", 1).data(), 0, 0);
  require_sound(bugs.first);
  require_sound(bugs.second);
}

WARPFUZZ_PROPERTY("twins.failures", c) {
  const Bugs bugs = draw_bugs(c);
  two_overruns<<<1, 1>>>(DeviceBuffer<int>(c, "x", 1).data(), 0, 0);
  choose_device(c, bugs.first);
  choose_device(c, bugs.second);
}

}  // namespace twins
