#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace warpfuzz {

/// A tiled tensor map, as the emulator lays out the 128 bytes of a `CUtensorMap`. The fields have the numbers
/// that `tensormap.replace` gives them, and a kernel may build a map from zeros.
struct TensorMap {
  static constexpr uint32_t kMostDimensions = 5;
  static constexpr uint32_t kAlignment = 64;
  enum Type : uint32_t { U8, U16, U32, S32, U64, S64, F16, F32, F32Flushed, F64, BF16, TF32, TF32Flushed };
  using Sizes = std::array<uint32_t, kMostDimensions>;

  uint64_t address = 0;
  uint64_t spare = 0;  ///< CUTLASS clears a bit here, to work around some drivers.
  std::array<uint64_t, kMostDimensions - 1> strides{};  ///< They count bytes, from the second dimension on.
  Sizes sizes{};                                        ///< Zero stands for 2^32.
  Sizes box{};
  Sizes steps{};
  uint32_t last_dimension = 0;
  uint32_t type = U8;
  uint32_t interleave = 0;
  uint32_t swizzle = 0;
  uint32_t fills_with_nan = 0;

  bool operator==(const TensorMap&) const = default;
  uint32_t element_bytes() const;
  /// A tile has so many elements along any axis but the first, whose step a card ignores.
  uint32_t count_along(uint32_t axis) const { return (box[axis] + steps[axis] - 1) / steps[axis]; }
  uint64_t rows() const;
  /// Pieces of 16 bytes are swizzled within rows of this many. Without a swizzle it is 16.
  uint32_t swizzle_bytes() const { return 16U << swizzle; }
  /// Says what a card would not take. It is empty for a sound map.
  std::string problem() const;
};
static_assert(sizeof(TensorMap) == 128);

}  // namespace warpfuzz
