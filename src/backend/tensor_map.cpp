#include "backend/tensor_map.hpp"

#include <fmt/core.h>

namespace warpfuzz {

uint32_t TensorMap::element_bytes() const {
  constexpr std::array<uint8_t, TF32Flushed + 1> kBytes = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return kBytes.at(type);
}

uint64_t TensorMap::rows() const {
  uint64_t rows = 1;
  for (uint32_t axis = 1; axis <= last_dimension; ++axis) rows *= count_along(axis);
  return rows;
}

std::string TensorMap::problem() const {
  constexpr uint32_t kLargestBox = 256;
  constexpr uint32_t kLargestTile = 228 << 10;
  constexpr uint32_t kLongestStep = 8;
  constexpr uint32_t kWidestSwizzle = 3;
  if (last_dimension >= kMostDimensions) return "it must have 1 to 5 dimensions";
  if (type > TF32Flushed || swizzle > kWidestSwizzle || fills_with_nan > 1)
    return "its element type, swizzle or fill is none that Hopper knows";
  if (address % 16 != 0) return "its address is not a multiple of 16";
  for (uint32_t axis = 0; axis <= last_dimension; ++axis) {
    if (box[axis] - 1 >= kLargestBox)
      return fmt::format("dimension {} of its box is {}, but must be 1 to {}", axis, box[axis], kLargestBox);
    if (steps[axis] - 1 >= kLongestStep)
      return fmt::format("its element stride {} is {}, but must be 1 to {}", axis, steps[axis], kLongestStep);
    if (axis != 0 && (strides[axis - 1] % 16 != 0 || strides[axis - 1] >> 40 != 0)) {
      return fmt::format("the stride of dimension {} is {} bytes, but must be a multiple of 16 below 2^40",
                         axis, strides[axis - 1]);
    }
  }
  const uint32_t row_bytes = box[0] * element_bytes();
  if (row_bytes % 16 != 0)
    return fmt::format("a row of its box has {} bytes, which is no multiple of 16", row_bytes);
  if (swizzle != 0 && row_bytes > swizzle_bytes())
    return fmt::format("a row of its box has {} bytes, but its swizzle spans {}", row_bytes, swizzle_bytes());
  if (rows() * row_bytes > kLargestTile)
    return fmt::format("its box has {} bytes, which no shared memory holds", rows() * row_bytes);
  return fills_with_nan != 0 && type < F16 ? "integers cannot be filled with NaN" : "";
}

}  // namespace warpfuzz
