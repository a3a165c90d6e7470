#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace warpfuzz {

/// Says whether a file name or a path is that of a library of NVIDIA's that launches kernels of its own.
inline bool is_closed_library(std::string_view path) {
  constexpr std::array<std::string_view, 15> kPrefixes = {
      "libcublas",   "libcudnn",    "libcufft",    "libcufile", "libcurand",
      "libcusolver", "libcusparse", "libcutensor", "libnccl",   "libnpp",
      "libnvblas",   "libnvcomp",   "libnvinfer",  "libnvjpeg", "libnvshmem"};
  // The auditor includes this, and `substr` would make it load the C++ library.
  path.remove_prefix(path.rfind('/') + 1);
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return path.starts_with(prefix); });
}

}  // namespace warpfuzz
