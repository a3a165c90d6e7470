// A program for `warpfuzz run`, which reaches the driver in each of the ways that programs do.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <array>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "driver/nvrtc.hpp"

namespace {

std::string image(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(DRIVER_IMAGES "/" + name).rdbuf();
  return bytes.str();
}

void* by_dlsym(const char* file, const char* name) { return dlsym(dlopen(file, RTLD_NOW), name); }

void* by_runtime(const char* name) {
  void* function = nullptr;
  using Get = int (*)(const char*, void**, unsigned long long, void*);
  reinterpret_cast<Get>(dlsym(RTLD_DEFAULT, "cudaGetDriverEntryPoint_ptsz"))(name, &function, 0, nullptr);
  return function;
}

/// The runtime makes the context, and the memory for eight threads.
int fill(const std::string& code, unsigned threads, void* launch = reinterpret_cast<void*>(cuLaunchKernel)) {
  void* data = nullptr;
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  int value = 7;
  std::array<void*, 2> arguments = {&value, static_cast<void*>(&data)};
  cudaMalloc(&data, 8 * sizeof(int));
  cuModuleLoadData(&module, code.c_str());
  cuModuleGetFunction(&kernel, module, "fill");
  reinterpret_cast<decltype(&cuLaunchKernel)>(launch)(kernel, 1, 1, 1, threads, 1, 1, 0, nullptr,
                                                      arguments.data(), nullptr);
  int first = 0;
  cuMemcpyDtoH(&first, reinterpret_cast<CUdeviceptr>(data), sizeof first);
  return first == value ? 0 : 1;
}

int forget_to_initialize() {
  int count = 0;
  return cuDeviceGetCount(&count) == CUDA_ERROR_NOT_INITIALIZED ? fill(image("kernels.ptx"), 8) : 1;
}

int ask_for_a_table() {
  const void* table = nullptr;
  const CUuuid id = {};
  cuGetExportTable(&table, &id);
  return fill(image("kernels.ptx"), 8);
}

}  // namespace

/// The arguments are a way and a number of threads.
int main(int argc, char** argv) {
  if (argc < 3) return 9;
  const std::map<std::string, int (*)(unsigned)> ways = {
      {"linked", [](unsigned threads) { return fill(image("kernels.ptx"), threads); }},
      {"dlsym",
       [](unsigned threads) {
         return fill(image("with_ptx.cubin"), threads, by_dlsym("libcuda.so.1", "cuLaunchKernel_ptsz"));
       }},
      {"runtime",
       [](unsigned threads) { return fill(image("kernels.fatbin"), threads, by_runtime("cuLaunchKernel")); }},
#ifdef NVRTC_FILE
      {"nvrtc-linked", [](unsigned threads) { return fill(compile_fill(nvrtcGetCUBIN), threads); }},
      {"nvrtc-dlsym",
       [](unsigned threads) {
         return fill(
             compile_fill(reinterpret_cast<decltype(&nvrtcGetCUBIN)>(by_dlsym(NVRTC_FILE, "nvrtcGetCUBIN"))),
             threads);
       }},
#endif
      {"plain-cubin", [](unsigned threads) { return fill(image("plain.cubin"), threads); }},
      {"uninitialized", [](unsigned) { return forget_to_initialize(); }},
      {"table", [](unsigned) { return ask_for_a_table(); }}};
  return ways.at(argv[1])(std::stoul(argv[2]));
}
