#include <algorithm>

#include <warpfuzz/warpfuzz.hpp>

#include "libraries/kernels.hpp"

extern "C" {
int cublasCreate_v2(void** handle);
int cublasScopy_v2(void* handle, int n, const float* x, int incx, float* y, int incy);
}

namespace {

/// One handle serves all cases, as it does in most programs.
void* shared_handle() {
  static void* handle = nullptr;
  if (handle == nullptr) cublasCreate_v2(&handle);
  return handle;
}

void check_reversal(warpfuzz::Case& c, int extra) {
  const int n = warpfuzz::draw_dimension(c, "n", 1, 20);
  std::vector<float> x = warpfuzz::draw_floats<float>(c, "x", n);
  const warpfuzz::DeviceBuffer<float> from(c, "x", x), to(c, "y", x);
  cublasScopy_v2(shared_handle(), n + extra, from.data(), -1, to.data(), 1);
  libraries::fill(to.data(), 1, 7);
  std::ranges::reverse(x);
  x.front() = 7;
  warpfuzz::expect_equal(c, "reversed", x, to.download());
}

}  // namespace

WARPFUZZ_PROPERTY("reversal.right", c) { check_reversal(c, 0); }
WARPFUZZ_PROPERTY("reversal.long", c) { check_reversal(c, 1); }
