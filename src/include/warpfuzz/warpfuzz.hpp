#pragma once

/// All that a property needs. These headers are C++17 and compile under nvcc or a host compiler.
/// Whatever is in `warpfuzz::detail`, or has a type from there in its declaration, may change at any time.
///
///     WARPFUZZ_PROPERTY("vector.twice", c) {
///       const int n = warpfuzz::draw_dimension(c, "n", 1, 2000);
///       std::vector<float> x = warpfuzz::draw_floats<float>(c, "x", n);
///       warpfuzz::DeviceBuffer<float> device(c, "x", x);
///       launch_twice(device.data(), n);
///       for (float& value : x) value *= 2;
///       warpfuzz::expect_equal(c, "2x", x, device.download());
///     }

#include "warpfuzz/big_integers.hpp"
#include "warpfuzz/bulk.hpp"
#include "warpfuzz/case.hpp"
#include "warpfuzz/compare.hpp"
#include "warpfuzz/device.hpp"
#include "warpfuzz/dimensions.hpp"
#include "warpfuzz/huge.hpp"
#include "warpfuzz/literal.hpp"
#include "warpfuzz/property.hpp"
#include "warpfuzz/sparse.hpp"
