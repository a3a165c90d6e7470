#include <dlfcn.h>

#include "cuda/libraries/cublas.hpp"

namespace warpfuzz::libraries {
namespace {

struct BlasStatusText {
  int status;
  const char* name;
  const char* meaning;
};

constexpr auto kBlasStatusTexts = std::to_array<BlasStatusText>({
    {0, "CUBLAS_STATUS_SUCCESS", "success"},
    {1, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
    {3, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
    {7, "CUBLAS_STATUS_INVALID_VALUE", "an unsupported value or parameter was passed to the function"},
    {8, "CUBLAS_STATUS_ARCH_MISMATCH",
     "the function requires an architectural feature absent from the device"},
    {11, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
    {13, "CUBLAS_STATUS_EXECUTION_FAILED", "the function failed to launch on the GPU"},
    {14, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
    {15, "CUBLAS_STATUS_NOT_SUPPORTED", "the requested functionality is not supported"},
    {16, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"},
});

BlasStatusText blas_status_text(int status) {
  for (const BlasStatusText& text : kBlasStatusTexts) {
    if (text.status == status) return text;
  }
  return {status, "unrecognized status", "unrecognized status"};
}

int on_blas_handle(std::string_view api, const void* handle, const std::function<void(BlasHandle&)>& body) {
  return blas_call(api, handle, [&](Context&, BlasHandle& blas) { body(blas); }, AfterFault::Works);
}

}  // namespace

int blas_call(std::string_view api, const void* handle,
              const std::function<void(Context&, BlasHandle&)>& body, AfterFault after_fault) {
  return library_call(kBlasStatuses, api, after_fault, [&](Context& context) {
    body(context, object<BlasHandle>(context, handle, Problem::NotInitialized));
  });
}

int blas_version() {
  const auto is_loaded = [](const char* file) { return dlopen(file, RTLD_LAZY | RTLD_NOLOAD) != nullptr; };
  return is_loaded("libcublas.so.12") || is_loaded("libcublasLt.so.12") ? 120900 : 130000;
}

extern "C" {

int cublasCreate_v2(void** handle) {
  return library_call(kBlasStatuses, __func__, AfterFault::Fails,
                      [&](Context& context) { create(handle, BlasHandle{.device = context.device()}); });
}

/// Its manual says that it synchronises the device.
int cublasDestroy_v2(void* handle) {
  const auto body = [&](Context& context, const BlasHandle& blas) {
    const AccessMask own = memory_of(blas.device);
    destroy<BlasHandle>(context, handle);
    if (!context.platform.has_failed()) context.streams.synchronize_devices(own, context.call());
  };
  return blas_call(__func__, handle, body, AfterFault::Works);
}

int cublasSetStream_v2(void* handle, device::StreamHandle stream) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) { blas.stream = stream; });
}
int cublasGetStream_v2(void* handle, device::StreamHandle* stream) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) { demanded(stream) = blas.stream; });
}

int cublasSetPointerMode_v2(void* handle, int mode) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) { blas.set_pointer_mode(mode); });
}
int cublasGetPointerMode_v2(void* handle, int* mode) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) { demanded(mode) = blas.pointer_mode; });
}

int cublasSetMathMode(void* handle, int mode) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) {
    demand(mode >= 0 && mode < 32);
    blas.math_mode = mode;
  });
}
int cublasGetMathMode(void* handle, int* mode) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) { demanded(mode) = blas.math_mode; });
}

int cublasSetAtomicsMode(void* handle, int mode) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) {
    demand(mode == 0 || mode == 1);
    blas.atomics_mode = mode;
  });
}
int cublasGetAtomicsMode(void* handle, int* mode) {
  return on_blas_handle(__func__, handle, [&](BlasHandle& blas) { demanded(mode) = blas.atomics_mode; });
}

/// The host's routines need no room on the device.
int cublasSetWorkspace_v2(void* handle, void* /*workspace*/, size_t /*size*/) {
  return on_blas_handle(__func__, handle, [](BlasHandle&) {});
}

int cublasGetVersion_v2(void* /*handle*/, int* version) {
  const int known = blas_version();
  return blas_setting(__func__, [&](Context&) { demanded(version) = known; });
}
int cublasGetProperty(int property, int* value) {
  const int version = blas_version();
  return blas_setting(__func__, [&](Context&) {
    demand(property >= 0 && property <= 2);
    demanded(value) = std::array{version / 10000, version / 100 % 100, version % 100}.at(property);
  });
}
size_t cublasLtGetVersion() { return blas_version(); }

const char* cublasGetStatusName(int status) { return blas_status_text(status).name; }
const char* cublasGetStatusString(int status) { return blas_status_text(status).meaning; }
const char* cublasLtGetStatusName(int status) { return blas_status_text(status).name; }
const char* cublasLtGetStatusString(int status) { return blas_status_text(status).meaning; }

}  // extern "C"

}  // namespace warpfuzz::libraries
