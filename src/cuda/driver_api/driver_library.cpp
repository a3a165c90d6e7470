// What a program meets first: starting the driver, finding its functions, and the words for its errors.
#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "cuda/attributes/attributes.hpp"
#include "cuda/driver_api/driver_call.hpp"
#include "cuda/driver_api/entry_points.hpp"
#include "cuda/loader/closed_libraries.hpp"

namespace warpfuzz::driver_api {
namespace {

constexpr size_t kMaxDepth = 256;
/// The code that calls a function of the driver lies this near to the top of the stack.
constexpr size_t kCallerDepth = 8;

struct Frame {
  std::string_view file;
  std::string_view function;
};

/// The outermost frame of the call stack that lies in such a library.
std::optional<Frame> entry_into(bool (*matches)(std::string_view file), size_t depth = kMaxDepth) {
  std::optional<Frame> entry;
  for (const uintptr_t address : device::current_stack(depth)) {
    Dl_info info;
    if (dladdr(reinterpret_cast<void*>(address - 1), &info) == 0) continue;
    const std::string_view path = info.dli_fname;
    const std::string_view file = path.substr(path.rfind('/') + 1);
    if (matches(file)) entry = {file, info.dli_sname == nullptr ? "a function" : info.dli_sname};
  }
  return entry;
}

/// The compilers and NVML ask for an undocumented table, and carry on without it.
bool does_without_tables(std::string_view file) {
  return file.starts_with("libnvrtc") || file.starts_with("libnvJitLink") || file.starts_with("libnvidia-ml");
}

void refuse_closed_library() {
  if (const auto entry = entry_into(is_closed_library)) {
    device::refuse_and_exit(
        fmt::format("the program calls {} in {}, a closed library whose kernels warpfuzz cannot run; check "
                    "your own kernels in a "
                    "test that does not call it",
                    entry->function, entry->file));
  }
}

/// Ends the process, and says whose copy of NVIDIA's runtime is starting.
[[noreturn]] void refuse_nvidia_runtime() {
  refuse_closed_library();
  if (const auto entry = entry_into([](std::string_view file) { return file.starts_with("libcudart"); })) {
    device::refuse_and_exit(fmt::format(
        "the program uses {}; warpfuzz stands in for CUDA 12 and 13 only, so rebuild it with one of those",
        entry->file));
  }
  device::refuse_and_exit(
      "the program called cuGetExportTable, as a copy of NVIDIA's runtime does that warpfuzz could not "
      "replace; link with 'nvcc -cudart shared', or configure CMake with "
      "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared");
}

CUdriverProcAddressQueryResult look_up(std::string_view name, int version, bool per_thread, void*& function) {
  CUdriverProcAddressQueryResult status = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  for (const EntryPoint& entry : entry_points()) {
    if (entry.name != name || (entry.is_per_thread && !per_thread)) continue;
    if (entry.version <= version) function = reinterpret_cast<void*>(entry.function);
    status = function == nullptr ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT : CU_GET_PROC_ADDRESS_SUCCESS;
  }
  return status;
}

struct ErrorName {
  int code;
  const char* name;
};

constexpr ErrorName kErrorNames[] = {
#include "error_names.inc"
};

}  // namespace

int refuse_driver_call(std::string_view function) {
  refuse_closed_library();
  return refuse_call(function);
}

int call_per_thread(DriverFunction* function, WARPFUZZ_WORDS(uintptr_t)) {
  return with_per_thread_stream([&] { return static_cast<cudaError_t>(function(WARPFUZZ_WORDS())); });
}

cudaError_t by_core(std::string_view function, Needs needs, Body body, AfterFault after_fault) {
  const DriverScope scope(function, needs);
  return driver_code(static_cast<cudaError_t>(enter_core(function, after_fault, body)));
}

// None of these enters the core, so a process that only compiles kernels does not count as a user of CUDA.

WARPFUZZ_DRIVER(cuInit, unsigned flags) {
  if (flags != 0) return cudaErrorInvalidValue;
  initialize_driver();
  return cudaSuccess;
}

WARPFUZZ_DRIVER(cuDriverGetVersion, int* version) {
  set_if_wanted(version, kDriverVersion);
  return version == nullptr ? cudaErrorInvalidValue : cudaSuccess;
}

WARPFUZZ_DRIVER(cuGetProcAddress_v2, const char* name, void** function, int version, uint64_t flags,
                CUdriverProcAddressQueryResult* status) {
  if (entry_into(is_closed_library, kCallerDepth)) refuse_closed_library();
  set_if_wanted(function, nullptr);
  if (name == nullptr || function == nullptr || version > kDriverVersion) return cudaErrorInvalidValue;
  set_if_wanted(status, look_up(name, version, (flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) != 0,
                                *function));
  return cudaSuccess;
}

WARPFUZZ_DRIVER(cuGetProcAddress, const char* name, void** function, int version, uint64_t flags) {
  const cudaError_t error = driver_cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return error == cudaSuccess && *function == nullptr ? cudaErrorSymbolNotFound : error;
}

/// The tables are undocumented, and are never imitated. NVIDIA's compilers do without them. Its runtime does
/// not, and the error would leave a program's kernels unchecked.
WARPFUZZ_DRIVER(cuGetExportTable, const void** table, const void* /*id*/) {
  if (!entry_into(does_without_tables, kCallerDepth)) refuse_nvidia_runtime();
  set_if_wanted(table, nullptr);
  return cudaErrorNotSupported;
}

WARPFUZZ_DRIVER(cuGetErrorName, int error, const char** name) {
  const auto* found = std::ranges::find(kErrorNames, error, &ErrorName::code);
  const bool is_known = found != std::end(kErrorNames);
  set_if_wanted(name, is_known ? found->name : nullptr);
  return is_known && name != nullptr ? cudaSuccess : cudaErrorInvalidValue;
}

WARPFUZZ_DRIVER(cuGetErrorString, int error, const char** text) {
  const cudaError_t result = driver_cuGetErrorName(error, text);
  if (result == cudaSuccess) *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return result;
}

/// Nothing is ever logged, since findings say what a log would.
WARPFUZZ_DRIVER(cuLogsRegisterCallback, void* callback, void* /*data*/, void** handle) {
  set_if_wanted(handle, callback);
  return callback == nullptr ? cudaErrorInvalidValue : cudaSuccess;
}
WARPFUZZ_DRIVER(cuLogsUnregisterCallback, void* handle) {
  return handle == nullptr ? cudaErrorInvalidValue : cudaSuccess;
}

}  // namespace warpfuzz::driver_api
