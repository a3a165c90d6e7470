#include <warpfuzz/warpfuzz.hpp>

#include "filters.hpp"

static_assert(FROM_ELSEWHERE == 1, "a property sees the private definitions of its library");

WARPFUZZ_PROPERTY("filters.definitions", c) {
  const warpfuzz::DeviceBuffer<int> out(c, "out", 1);
  write_definitions(out.data(), 1);
  warpfuzz::expect_equal(c, "every definition", 127, out.download()[0]);
}

WARPFUZZ_PROPERTY("filters.definitions+overrun", c) {
  const warpfuzz::DeviceBuffer<int> out(c, "out", 1);
  write_definitions(out.data(), 2);
}
