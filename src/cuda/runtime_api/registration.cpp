#include <utility>

#include "cuda/runtime_api/api.hpp"
#include "device/modules/registry.hpp"

namespace warpfuzz::runtime_api {
namespace {

FatBinary& binary_of(void** handle) { return *reinterpret_cast<FatBinary*>(handle); }

}  // namespace

extern "C" {

/// Its presence tells `require_own_runtime` that the linker has taken this file, and not NVIDIA's.
void warpfuzz_registers_kernels() {}

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(&registry().add_binary(wrapper));
}

void __cudaRegisterFatBinaryEnd(void**) {}

void __cudaUnregisterFatBinary(void** handle) { unload(binary_of(handle)); }

void __cudaRegisterFunction(void** handle, const char* host_stub, char*, const char* name, int, uint3*,
                            uint3*, dim3*, dim3*, int*) {
  registry().add_kernel(host_stub, {&binary_of(handle), name});
}

void __cudaRegisterVar(void** handle, char* host_shadow, char*, const char* name, int, size_t, int, int) {
  registry().add_variable(host_shadow, {&binary_of(handle), name});
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, char*, const char* name, int, size_t size,
                              int, int) {
  binary_of(handle).managed_variables.push_back({host_pointer, name, size});
}

// These run before main, and announce things that only a call of an unimplemented function could use.
void __cudaRegisterHostVar(void**, const char*, char*, size_t) {}
void __cudaRegisterUnifiedTable(void**, void*, size_t, void*, size_t) {}

/// Host code calls this before it first uses a `__managed__` variable.
char __cudaInitModule(void** handle) {
  FatBinary& binary = binary_of(handle);
  const bool in_host_function = std::exchange(calling_thread().in_host_function, false);
  const cudaError_t error = query_call(__func__, [&](Context& context) {
    context.modules.load(binary, context.device());
    binary.used_by_host = true;
  });
  calling_thread().in_host_function = in_host_function;
  return error == cudaSuccess ? 1 : 0;
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
