// Modules, libraries and the linker.
#include <fmt/core.h>

#include "cuda/driver_api/driver_call.hpp"
#include "cuda/runtime_api/libraries.hpp"
#include "support/errors.hpp"

namespace warpfuzz::driver_api {
namespace {

template <class Read>
cudaError_t load_module(std::string_view function, void** module, const JitOptions& options,
                        const Read& read) {
  const auto load = [&](Context& context) {
    require(module != nullptr);
    ptx::Units units = read(context);
    cap_registers(context, units, take_jit_options(context, options));
    *module = &libraries().load(context, std::move(units), calling_thread().context());
  };
  return by_core(function, Needs::Context, load, AfterFault::Fails);
}

cudaError_t load_module_image(std::string_view function, void** module, const void* image,
                              const JitOptions& options = {}) {
  return load_module(function, module, options,
                     [&](Context& context) { return read_image(context, image, std::nullopt); });
}

cudaError_t find_library(std::string_view function, void** library, const void* kernel) {
  return by_core(function, Needs::NoContext, [&](Context& context) {
    Library* holder = libraries().holding(kernel);
    if (holder == nullptr && context.modules.kernel(kernel, context.device()) != nullptr)
      throw Refusal(fmt::format(
          "the program calls {} for a kernel that is linked into it, which warpfuzz does not implement",
          context.api));
    require(holder != nullptr, Error::InvalidResourceHandle);
    required(library) = holder;
  });
}

/// The emulator and the GPU's back end both link PTX when they load it, so a link only gathers its inputs.
struct Link {
  uint32_t register_cap = 0;
  ptx::Units units;
  std::string result;
};

/// It is used under the core's lock.
std::map<const void*, Link>& links() {
  static auto* const instance = new std::map<const void*, Link>;
  return *instance;
}

Link& link_at(const void* handle) {
  const auto found = links().find(handle);
  require(found != links().end(), Error::InvalidResourceHandle);
  return found->second;
}

template <class Read>
cudaError_t add_to_link(std::string_view function, const void* handle, CUjitInputType type,
                        const JitOptions& options, const Read& read) {
  return by_core(function, Needs::NoContext, [&](Context& context) {
    Link& link = link_at(handle);
    if (type != CU_JIT_INPUT_CUBIN && type != CU_JIT_INPUT_PTX && type != CU_JIT_INPUT_FATBINARY) {
      throw Refusal(
          fmt::format("the program calls {} for an object file, an archive or NVVM code, but warpfuzz links "
                      "only PTX, fat binaries and cubins",
                      context.api));
    }
    ptx::Units units = read(context);
    const uint32_t own_cap = take_jit_options(context, options);
    cap_registers(context, units, own_cap != 0 ? own_cap : link.register_cap);
    link.units.insert(link.units.end(), units.begin(), units.end());
  });
}

}  // namespace

WARPFUZZ_DRIVER(cuModuleLoad, void** module, const char* path) {
  return load_module(__func__, module, {}, [&](Context& context) { return read_image_file(context, path); });
}
WARPFUZZ_DRIVER(cuModuleLoadData, void** module, const void* image) {
  return load_module_image(__func__, module, image);
}
WARPFUZZ_DRIVER(cuModuleLoadFatBinary, void** module, const void* image) {
  return load_module_image(__func__, module, image);
}
WARPFUZZ_DRIVER(cuModuleLoadDataEx, void** module, const void* image, unsigned count,
                const CUjit_option* names, void** values) {
  return load_module_image(__func__, module, image, {count, names, values});
}

WARPFUZZ_DRIVER(cuModuleUnload, const void* module) {
  return by_core(__func__, Needs::NoContext, [&](Context&) {
    Library& library = libraries().at(module);
    require(library.owner != nullptr, Error::NotPermitted);
    libraries().unload(library);
  });
}

WARPFUZZ_DRIVER(cuModuleGetGlobal_v2, void** pointer, size_t* size, const void* module, const char* name) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    int device = 0;
    const cudaError_t error = query_call("", [&](Context& context) {
      CUcontext owner = libraries().at(module).owner;
      device =
          context.driver_contexts.at(owner != nullptr ? owner : context.driver_contexts.current()).device;
    });
    return error != cudaSuccess
               ? error
               : on_device(device, [&] { return get_library_global(pointer, size, module, name); });
  });
}

WARPFUZZ_DRIVER(cuModuleGetLoadingMode, CUmoduleLoadingMode* mode) {
  return by_core(__func__, Needs::NoContext, [&](Context&) { required(mode) = CU_MODULE_LAZY_LOADING; });
}

/// A library is its own module in every context.
WARPFUZZ_DRIVER(cuLibraryGetModule, void** module, const void* library) {
  return by_core(__func__, Needs::Context, [&](Context&) { required(module) = &libraries().at(library); });
}

WARPFUZZ_DRIVER(cuFuncGetModule, void** module, const void* kernel) {
  return find_library(__func__, module, kernel);
}
WARPFUZZ_DRIVER(cuKernelGetLibrary, void** library, const void* kernel) {
  return find_library(__func__, library, kernel);
}

WARPFUZZ_SAME_AS(cuModuleGetFunction, get_library_kernel, 3, NoContext)
WARPFUZZ_SAME_AS(cuModuleGetFunctionCount, count_library_kernels, 2, NoContext)
WARPFUZZ_SAME_AS(cuModuleEnumerateFunctions, list_library_kernels, 3, NoContext)
WARPFUZZ_SAME_AS(cuLibraryLoadData, load_library, 8, NoContext)
WARPFUZZ_SAME_AS(cuLibraryLoadFromFile, load_library_file, 8, NoContext)
WARPFUZZ_SAME_AS(cuLibraryUnload, unload_library, 1, NoContext)
WARPFUZZ_SAME_AS(cuLibraryGetKernel, get_library_kernel, 3, NoContext)
WARPFUZZ_SAME_AS(cuLibraryGetKernelCount, count_library_kernels, 2, NoContext)
WARPFUZZ_SAME_AS(cuLibraryEnumerateKernels, list_library_kernels, 3, NoContext)
WARPFUZZ_SAME_AS(cuLibraryGetGlobal, get_library_global, 4, Context)
WARPFUZZ_SAME_AS(cuLibraryGetManaged, get_library_managed, 4, NoContext)

WARPFUZZ_DRIVER(cuLinkCreate_v2, unsigned count, const CUjit_option* names, void** values,
                const void** handle) {
  return by_core(__func__, Needs::Context, [&](Context& context) {
    const uint32_t register_cap = take_jit_options(context, {count, names, values});
    required(handle) = new_handle();
    links()[*handle].register_cap = register_cap;
  });
}

WARPFUZZ_DRIVER(cuLinkAddData_v2, const void* link, CUjitInputType type, const void* image, size_t size,
                const char* /*name*/, unsigned count, const CUjit_option* names, void** values) {
  return add_to_link(__func__, link, type, {count, names, values},
                     [&](Context& context) { return read_image(context, image, size); });
}

WARPFUZZ_DRIVER(cuLinkAddFile_v2, const void* link, CUjitInputType type, const char* path, unsigned count,
                const CUjit_option* names, void** values) {
  return add_to_link(__func__, link, type, {count, names, values},
                     [&](Context& context) { return read_image_file(context, path); });
}

WARPFUZZ_DRIVER(cuLinkComplete, const void* handle, void** image, size_t* size) {
  return by_core(__func__, Needs::NoContext, [&](Context&) {
    Link& link = link_at(handle);
    link.result = pack_linked(link.units);
    required(image) = link.result.data();
    set_if_wanted(size, link.result.size());
  });
}

WARPFUZZ_DRIVER(cuLinkDestroy, const void* handle) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context&) { require(links().erase(handle) == 1, Error::InvalidResourceHandle); });
}

}  // namespace warpfuzz::driver_api
