#pragma once

#include <cuda.h>

#include "cuda/runtime_api/api.hpp"
#include "device/modules/libraries.hpp"

/// Loading code at run time, which both APIs do alike.
namespace warpfuzz::runtime_api {

/// The runtime's options have the same numbers as the driver's.
struct JitOptions {
  unsigned count = 0;
  const CUjit_option* names = nullptr;
  void** values = nullptr;
};

/// Fills in the options that are results, and returns the cap on registers, or zero. It refuses an option
/// that would change what the code does.
uint32_t take_jit_options(Context& context, const JitOptions& options);

// The toolkit at hand may be too old to declare these, and their handles.
cudaError_t load_library(void** library, const void* image, const CUjit_option* jit_names, void** jit_values,
                         unsigned jit_count, const CUlibraryOption* options, void** values,
                         unsigned count) __asm__("cudaLibraryLoadData");
cudaError_t load_library_file(void** library, const char* path, const CUjit_option* jit_names,
                              void** jit_values, unsigned jit_count, const CUlibraryOption* options,
                              void** values, unsigned count) __asm__("cudaLibraryLoadFromFile");
cudaError_t unload_library(const void* library) __asm__("cudaLibraryUnload");
cudaError_t get_library_kernel(const void** kernel, const void* library,
                               const char* name) __asm__("cudaLibraryGetKernel");
cudaError_t count_library_kernels(unsigned* count, const void* library) __asm__("cudaLibraryGetKernelCount");
cudaError_t list_library_kernels(const void** kernels, unsigned room,
                                 const void* library) __asm__("cudaLibraryEnumerateKernels");
cudaError_t get_library_global(void** pointer, size_t* size, const void* library,
                               const char* name) __asm__("cudaLibraryGetGlobal");
cudaError_t get_library_managed(void** pointer, size_t* size, const void* library,
                                const char* name) __asm__("cudaLibraryGetManaged");
cudaError_t set_kernel_attribute(const void* kernel, cudaFuncAttribute attribute, int value,
                                 int device) __asm__("cudaKernelSetAttributeForDevice");

}  // namespace warpfuzz::runtime_api
