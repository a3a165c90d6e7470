#pragma once

#include <string>

// NVRTC's header may be missing where its library is not.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
int nvrtcCreateProgram(void** program, const char* source, const char* name, int, const char* const*,
                       const char* const*);
int nvrtcCompileProgram(void* program, int count, const char* const* options);
int nvrtcGetCUBINSize(void* program, size_t* size);
int nvrtcGetCUBIN(void* program, char* cubin);
int nvrtcDestroyProgram(void** program);
}
// NOLINTEND(readability-identifier-naming)

/// Makes a cubin, with no PTX in it, of a kernel like `fill` in kernels.ptx.
inline std::string compile_fill(decltype(&nvrtcGetCUBIN) get_cubin) {
  const char* source =
      R"(extern "C" __global__ void fill(int value, int* data) { data[threadIdx.x] = value; })";
  const char* option = "-arch=sm_90";
  void* program = nullptr;
  size_t size = 0;
  nvrtcCreateProgram(&program, source, "fill.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, 1, &option);
  nvrtcGetCUBINSize(program, &size);
  std::string cubin(size, '\0');
  get_cubin(program, cubin.data());
  nvrtcDestroyProgram(&program);
  return cubin;
}
