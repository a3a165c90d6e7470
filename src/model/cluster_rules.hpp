#pragma once

#include <cstdint>
#include <optional>

#include "model/finding.hpp"

namespace warpfuzz {

inline constexpr uint32_t kLargestPortableCluster = 8;
inline constexpr uint32_t kLargestCluster = 16;

/// What a kernel's code says of the clusters in which it is launched.
struct ClusterRules {
  std::optional<Dim3> size;
  uint32_t most_blocks = 0;  ///< It is zero if there is no such bound.
  bool must_be_given = false;
  bool are_counted =
      false;  ///< A launch gives the number of clusters in place of its grid, and no block size.
};

inline Dim3 operator*(const Dim3& a, const Dim3& b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
inline Dim3 operator/(const Dim3& a, const Dim3& b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }

}  // namespace warpfuzz
