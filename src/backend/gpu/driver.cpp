#include "backend/gpu/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

namespace warpfuzz::gpu {
namespace {

/// The driver is never destroyed, since static destructors make CUDA calls.
Driver& loaded() {
  static auto* const instance = new Driver;
  return *instance;
}

template <class Signature>
void resolve(void* library, const char* name, DriverFunction<Signature>& function) {
  function = {name, reinterpret_cast<Signature*>(dlsym(library, name))};
  if (function.attempt != nullptr) return;
  throw Refusal(fmt::format("the NVIDIA driver is too old: it lacks {}; install one for CUDA {}.{} or later",
                            name, CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10));
}

void resolve_all(void* library, Driver& functions) {
#define WARPFUZZ_QUOTE(symbol) #symbol
#define WARPFUZZ_RESOLVE(function) resolve(library, WARPFUZZ_QUOTE(function), functions.function);
  WARPFUZZ_DRIVER_FUNCTIONS(WARPFUZZ_RESOLVE)
#undef WARPFUZZ_RESOLVE
#undef WARPFUZZ_QUOTE
  functions.parameter_info =
      reinterpret_cast<decltype(functions.parameter_info)>(dlsym(library, "cuFuncGetParamInfo"));
}

std::string why_no_start(CUresult result) {
  if (result != CUDA_ERROR_NO_DEVICE) return "the NVIDIA driver does not start: " + describe_error(result);
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  return visible == nullptr
             ? "the NVIDIA driver sees no GPU"
             : fmt::format("the NVIDIA driver sees no GPU; CUDA_VISIBLE_DEVICES is '{}'", visible);
}

}  // namespace

std::string describe_error(CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  driver().cuGetErrorName.attempt(result, &name);
  driver().cuGetErrorString.attempt(result, &text);
  if (name == nullptr || text == nullptr) return fmt::format("error {}", static_cast<int>(result));
  return fmt::format("{} ({})", text, name);
}

DriverError::DriverError(const char* function, CUresult result)
    : Refusal(fmt::format("the GPU's driver failed in {}: {}", function, describe_error(result))),
      result_(result) {}

void load_driver(const std::string& file) {
  Driver& functions = loaded();
  if (!functions.path.empty()) return;
  void* library = dlopen(file.c_str(), RTLD_NOW);
  if (library == nullptr) throw Refusal(fmt::format("there is no NVIDIA driver: {}", dlerror()));
  resolve_all(library, functions);
  if (const CUresult result = functions.cuInit.attempt(0)) throw Refusal(why_no_start(result));
  Dl_info info{};
  functions.path =
      dladdr(reinterpret_cast<void*>(functions.cuInit.attempt), &info) != 0 ? info.dli_fname : file;
}

const Driver& driver() { return loaded(); }

void* allocate_pinned(size_t size) {
  void* memory = nullptr;
  driver().cuMemHostAlloc(&memory, size, CU_MEMHOSTALLOC_DEVICEMAP);
  return std::memset(memory, 0, size);
}

}  // namespace warpfuzz::gpu
