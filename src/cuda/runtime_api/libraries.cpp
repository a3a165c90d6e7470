#include "cuda/runtime_api/libraries.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/errors.hpp"

namespace warpfuzz::runtime_api {
namespace {

/// These only steer how machine code is made. The arithmetic ones apply to link-time optimisation alone.
bool is_jit_hint(int option) {
  constexpr int kPositionIndependent = 30;
  constexpr int kSplitCompile = 34;
  return (option >= CU_JIT_OPTIMIZATION_LEVEL && option <= CU_JIT_FAST_COMPILE) ||
         (option >= CU_JIT_FTZ && option <= kPositionIndependent) || option == kSplitCompile;
}

void** value_of(const JitOptions& options, CUjit_option name) {
  const CUjit_option* found = std::find(options.names, options.names + options.count, name);
  return found == options.names + options.count ? nullptr : &options.values[found - options.names];
}

/// No compiler runs, so a log stays empty.
void empty_log(const JitOptions& options, CUjit_option buffer_option, CUjit_option size_option) {
  void** buffer = value_of(options, buffer_option);
  void** size = value_of(options, size_option);
  if (size == nullptr) return;
  if (buffer != nullptr && *buffer != nullptr && static_cast<unsigned>(address_of(*size)) != 0)
    *static_cast<char*>(*buffer) = '\0';
  *size = nullptr;
}

template <class Read>
cudaError_t load_read_code(std::string_view api, void** library, const JitOptions& jit,
                           const CUlibraryOption* options, unsigned count, Read read) {
  return query_call(api, [&](Context& context) {
    require(library != nullptr && (options != nullptr || count == 0));
    for (const CUlibraryOption option : std::span(options, count)) {
      if (option != CU_LIBRARY_BINARY_IS_PRESERVED)
        throw Refusal(
            fmt::format("the program calls {} with the library option {}, which warpfuzz does not implement",
                        context.api, static_cast<int>(option)));
    }
    ptx::Units units = read(context);
    cap_registers(context, units, take_jit_options(context, jit));
    *library = &libraries().load(context, std::move(units), nullptr);
  });
}

cudaError_t get_variable(std::string_view api, void** pointer, size_t* size, const void* library,
                         const char* name, bool must_be_managed) {
  return device_call(api, [&](Context& context) {
    require(pointer != nullptr || size != nullptr);
    const Allocation& variable = libraries().at(library).variable(context, &required(name));
    require(!must_be_managed || context.platform.memory().space_of(variable.base) == Space::Managed,
            Error::SymbolNotFound);
    set_if_wanted(pointer, pointer_to(variable.base));
    set_if_wanted(size, variable.size);
  });
}

}  // namespace

uint32_t take_jit_options(Context& context, const JitOptions& options) {
  require(options.count == 0 || (options.names != nullptr && options.values != nullptr));
  uint32_t registers = 0;
  for (unsigned i = 0; i < options.count; ++i) {
    const auto option = static_cast<int>(options.names[i]);
    const auto number = static_cast<uint32_t>(address_of(options.values[i]));
    const bool is_log = option >= CU_JIT_INFO_LOG_BUFFER && option <= CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES;
    if (option == CU_JIT_MAX_REGISTERS) {
      registers = number;
    } else if (option == CU_JIT_WALL_TIME) {
      options.values[i] = nullptr;  // Its bytes now hold a float of zero.
    } else if (!is_log && !is_jit_hint(option) && (option != CU_JIT_LTO || number != 0)) {
      throw Refusal(
          fmt::format("the program calls {} with the CUjit_option {}, which warpfuzz does not implement",
                      context.api, option));
    }
  }
  empty_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
  empty_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  return registers;
}

cudaError_t load_library(void** library, const void* image, const CUjit_option* jit_names, void** jit_values,
                         unsigned jit_count, const CUlibraryOption* options, void** /*values*/,
                         unsigned count) {
  return load_read_code("cudaLibraryLoadData", library, {jit_count, jit_names, jit_values}, options, count,
                        [&](Context& context) { return read_image(context, image, std::nullopt); });
}

cudaError_t load_library_file(void** library, const char* path, const CUjit_option* jit_names,
                              void** jit_values, unsigned jit_count, const CUlibraryOption* options,
                              void** /*values*/, unsigned count) {
  return load_read_code("cudaLibraryLoadFromFile", library, {jit_count, jit_names, jit_values}, options,
                        count, [&](Context& context) { return read_image_file(context, path); });
}

cudaError_t unload_library(const void* library) {
  return query_call("cudaLibraryUnload", [&](Context&) { libraries().unload(libraries().at(library)); });
}

cudaError_t get_library_kernel(const void** kernel, const void* library, const char* name) {
  return query_call("cudaLibraryGetKernel", [&](Context& context) {
    required(kernel) =
        libraries().at(library).kernel(&required(name), context.platform.model().architecture());
  });
}

cudaError_t count_library_kernels(unsigned* count, const void* library) {
  return query_call("cudaLibraryGetKernelCount",
                    [&](Context&) { required(count) = libraries().at(library).kernels().size(); });
}

cudaError_t list_library_kernels(const void** kernels, unsigned room, const void* library) {
  return query_call("cudaLibraryEnumerateKernels", [&](Context&) {
    const std::vector<const void*> all = libraries().at(library).kernels();
    std::copy_n(all.begin(), std::min<size_t>(room, all.size()), &required(kernels));
  });
}

cudaError_t get_library_global(void** pointer, size_t* size, const void* library, const char* name) {
  return get_variable("cudaLibraryGetGlobal", pointer, size, library, name, false);
}

cudaError_t get_library_managed(void** pointer, size_t* size, const void* library, const char* name) {
  return get_variable("cudaLibraryGetManaged", pointer, size, library, name, true);
}

cudaError_t set_kernel_attribute(const void* kernel, cudaFuncAttribute attribute, int value, int device) {
  return on_device(device, [&] { return cudaFuncSetAttribute(kernel, attribute, value); });
}

}  // namespace warpfuzz::runtime_api
