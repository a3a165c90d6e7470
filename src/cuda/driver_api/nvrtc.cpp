// NVRTC is the real one. Each cubin that it hands out is noted here with its PTX, which the cubin itself
// lacks.
#include <dlfcn.h>

#include <string>

#include "device/modules/libraries.hpp"

namespace warpfuzz::driver_api {
namespace {

using GetSize = int(void* program, size_t* size);
using GetBytes = int(void* program, char* bytes);

constexpr int kInternalError = 11;

void remember_program(void* nvrtc, void* program, const char* cubin) {
  auto* get_cubin_size = reinterpret_cast<GetSize*>(dlsym(nvrtc, "nvrtcGetCUBINSize"));
  auto* get_ptx_size = reinterpret_cast<GetSize*>(dlsym(nvrtc, "nvrtcGetPTXSize"));
  auto* get_ptx = reinterpret_cast<GetBytes*>(dlsym(nvrtc, "nvrtcGetPTX"));
  size_t cubin_size = 0;
  size_t ptx_size = 0;
  if (get_ptx == nullptr || get_cubin_size(program, &cubin_size) != 0 ||
      get_ptx_size(program, &ptx_size) != 0 || ptx_size <= 1)
    return;
  std::string text(ptx_size - 1, '\0');
  if (get_ptx(program, text.data()) == 0) device::remember_ptx({cubin, cubin_size}, std::move(text));
}

}  // namespace

/// Stands for `real`, which is the `nvrtcGetCUBIN` of some NVRTC. Under `warpfuzz run`, the auditor calls it.
extern "C" int warpfuzz_get_cubin(void* real, void* program, char* cubin) {
  Dl_info info;
  if (real == nullptr || dladdr(real, &info) == 0) return kInternalError;
  const int result = reinterpret_cast<GetBytes*>(real)(program, cubin);
  if (void* nvrtc = result == 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr) {
    remember_program(nvrtc, program, cubin);
    dlclose(nvrtc);
  }
  return result;
}

/// In a property binary this comes before the shared library's function. A static NVRTC keeps its own.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak]] int nvrtcGetCUBIN(void* program, char* cubin) {
  return warpfuzz_get_cubin(dlsym(RTLD_NEXT, "nvrtcGetCUBIN"), program, cubin);
}

}  // namespace warpfuzz::driver_api
