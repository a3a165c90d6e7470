#include <algorithm>

#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime::api {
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

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() { return last_error(true); }
cudaError_t cudaPeekAtLastError() { return last_error(false); }
const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

}  // extern "C"

}  // namespace warpfuzz::runtime::api
