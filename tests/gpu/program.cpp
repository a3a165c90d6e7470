// A program for `warpfuzz run`. A kernel stores to the element of a one-element array that the argument
// names. The array is never freed.

#include <cstdio>
#include <string>

#include "gpu/sample_kernels.hpp"

int main(int /*count*/, char** arguments) {
  cudaDeviceProp properties{};
  cudaGetDeviceProperties(&properties, 0);
  int* value = nullptr;
  cudaMalloc(reinterpret_cast<void**>(&value), sizeof(int));
  samples::store(value, std::stoi(arguments[1]), 1);
  samples::add_one(value, value, 1);
  int result = 0;
  cudaMemcpy(&result, value, sizeof result, cudaMemcpyDeviceToHost);
  std::printf("%s computed %d\n", properties.name, result);
}
