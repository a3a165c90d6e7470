#include <algorithm>

#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

constexpr ErrorText kErrorTexts[] = {
#include "error_texts.inc"
};

const ErrorText& text_of(cudaError_t error) {
  static constexpr ErrorText kUnknown = {-1, "unrecognized error code", "unrecognized error code"};
  const auto* found = std::ranges::find(kErrorTexts, static_cast<int>(error), &ErrorText::code);
  return found == std::end(kErrorTexts) ? kUnknown : *found;
}

// The core knows no CUDA header, and so repeats these numbers.
#define WARPFUZZ_SAME(name) (static_cast<int>(Error::name) == cudaError##name)
static_assert(
    WARPFUZZ_SAME(InvalidValue) && WARPFUZZ_SAME(MemoryAllocation) && WARPFUZZ_SAME(InitializationError) &&
    WARPFUZZ_SAME(InvalidKernelImage) && WARPFUZZ_SAME(DeviceUninitialized) && WARPFUZZ_SAME(FileNotFound) &&
    WARPFUZZ_SAME(SymbolNotFound) && WARPFUZZ_SAME(ContextIsDestroyed) && WARPFUZZ_SAME(CudartUnloading) &&
    WARPFUZZ_SAME(InvalidConfiguration) && WARPFUZZ_SAME(InvalidSymbol) && WARPFUZZ_SAME(InvalidDevice) &&
    WARPFUZZ_SAME(InvalidResourceHandle) && WARPFUZZ_SAME(IllegalState) && WARPFUZZ_SAME(NotReady) &&
    WARPFUZZ_SAME(IllegalAddress) && WARPFUZZ_SAME(LaunchOutOfResources) && WARPFUZZ_SAME(LaunchTimeout) &&
    WARPFUZZ_SAME(Assert) && WARPFUZZ_SAME(HostMemoryAlreadyRegistered) && WARPFUZZ_SAME(MisalignedAddress) &&
    WARPFUZZ_SAME(LaunchFailure) && WARPFUZZ_SAME(CooperativeLaunchTooLarge) && WARPFUZZ_SAME(NotPermitted) &&
    WARPFUZZ_SAME(NotSupported) && WARPFUZZ_SAME(StreamCaptureUnsupported) &&
    WARPFUZZ_SAME(StreamCaptureInvalidated) && WARPFUZZ_SAME(StreamCaptureMerge) &&
    WARPFUZZ_SAME(StreamCaptureUnmatched) && WARPFUZZ_SAME(StreamCaptureUnjoined) &&
    WARPFUZZ_SAME(StreamCaptureIsolation) && WARPFUZZ_SAME(StreamCaptureImplicit) &&
    WARPFUZZ_SAME(CapturedEvent) && WARPFUZZ_SAME(StreamCaptureWrongThread) && WARPFUZZ_SAME(Unknown));
#undef WARPFUZZ_SAME

}  // namespace

cudaError_t refuse_call(std::string_view api) { return static_cast<cudaError_t>(refuse_unimplemented(api)); }

extern "C" {

/// PyTorch's allocator asks this as it frees a tensor, and would end the interpreter over another call's
/// error.
cudaError_t cudaGetLastError() {
  const auto error = static_cast<cudaError_t>(last_error(true));
  return error != cudaSuccess && is_in_framework(__builtin_return_address(0)) ? cudaSuccess : error;
}
cudaError_t cudaPeekAtLastError() { return static_cast<cudaError_t>(last_error(false)); }
const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

}  // extern "C"

}  // namespace warpfuzz::runtime_api
