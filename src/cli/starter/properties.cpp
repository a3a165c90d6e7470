#include <cmath>
#include <vector>
#include <warpfuzz/warpfuzz.hpp>

#include "saxpy.hpp"

using namespace warpfuzz;

WARPFUZZ_PROPERTY("vector.saxpy", c) {
  // Draw an input. Sizes favour the edges of warps and blocks, and values include NaN and infinities.
  const int n = draw_dimension(c, "n", 0, 2000);
  const float a = c.real<float>("a");
  const std::vector<float> x = draw_floats<float>(c, "x", n);
  std::vector<float> y = draw_floats<float>(c, "y", n);

  // Call the real launcher. Every checker watches the kernel.
  const DeviceBuffer<float> device_x(c, "x", x);
  const DeviceBuffer<float> device_y(c, "y", y);
  saxpy(n, a, device_x.data(), device_y.data());

  // Compare with a plain reference.
  for (int i = 0; i < n; ++i) y[i] = std::fma(a, x[i], y[i]);
  expect_equal(c, "a * x + y", y, device_y.download());
}
