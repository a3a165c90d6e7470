// These functions let a Python property describe its case, judge it and end it.
#include <cuda_runtime_api.h>

#include <array>

#include "cases/recorder.hpp"
#include "device/host_frames/call_stack.hpp"
#include "python/native/running_case.hpp"
#include "warpfuzz/compare.hpp"

namespace warpfuzz::python {

extern "C" {

bool warpfuzz_describing() {
  return in_case([](Case& c) { return c.describing(); });
}

void warpfuzz_note(const char* text) {
  in_case([&](Case& c) { c.note(text); });
}

void warpfuzz_classify(const char* label, const char* value) {
  in_case([&](Case& c) { c.classify(label, std::string(value)); });
}

void warpfuzz_classify_number(const char* label, double value) {
  in_case([&](Case& c) { c.classify(label, value); });
}

void warpfuzz_reject() {
  in_case([](Case& c) { c.reject(); });
}

void warpfuzz_skip() {
  in_case([](Case& c) { c.recorder().end(CaseStatus::Skipped); });
}

void warpfuzz_fail(const char* label, const char* message, const char* expected, const char* actual,
                   const char* file, int line) {
  in_case([&](Case& c) { c.fail(label, message, expected, actual, {file, line}); });
}

/// Reports the flagged elements, which lie in rows of `cols`. `expected` and `actual` word the first. If that
/// lies in device memory, at `element`, the finding names the line that stored it.
void warpfuzz_mismatch(const char* label, const bool* is_wrong, size_t count, size_t cols,
                       const char* expected, const char* actual, const void* element, size_t element_bytes,
                       const char* file, int line) {
  in_case([&](Case& c) {
    detail::Mismatch mismatch = {count != 1, count, cols};
    for (size_t i = 0; i < count; ++i) {
      if (is_wrong[i]) mismatch.add(i);
    }
    std::array<std::byte, 16> copy{};
    if (element != nullptr && cudaDeviceSynchronize() == cudaSuccess &&
        cudaMemcpy(copy.data(), element, element_bytes, cudaMemcpyDeviceToHost) == cudaSuccess)
      note_wrong_element(c, copy.data(), element_bytes);
    detail::report_mismatch(c, label, mismatch, expected, actual, {file, line});
  });
}

void warpfuzz_unset_output(const char* label, const char* message, const char* file, int line) {
  in_case([&](Case& c) {
    c.recorder().report({.kind = FindingKind::UninitializedRead,
                         .message = message,
                         .sites = {site_at("compared", {file, line})},
                         .label = label});
  });
}

/// Reports an uncaught exception, and ends the case.
void warpfuzz_crash(const char* label, const char* message,
                    const std::shared_ptr<const device::CallStack>* stack) {
  in_case([&](Case& c) {
    c.recorder().report({.kind = FindingKind::Crash,
                         .message = message,
                         .sites = {{.role = std::string(kThrownRole), .host_addresses = **stack}},
                         .label = label,
                         .host_side = true});
    c.recorder().end(CaseStatus::Ran);
  });
}

}  // extern "C"

}  // namespace warpfuzz::python
