#pragma once

#include <cstdint>
#include <string_view>

#include "model/finding.hpp"

namespace warpfuzz {

/// `DeviceModel` holds the limits and attributes of a card. A model never changes what an instruction does.
/// Defaults are an H100's.
struct DeviceModel {
  std::string_view name = "h100";
  std::string_view product = "NVIDIA H100 80GB HBM3";
  int major = 9;
  int minor = 0;
  uint32_t multiprocessors = 132;
  uint32_t max_threads_per_multiprocessor = 2048;
  uint32_t max_blocks_per_multiprocessor = 32;
  uint32_t max_threads_per_block = 1024;
  Dim3 max_block = {1024, 1024, 64};
  Dim3 max_grid = {0x7fffffff, 65535, 65535};
  uint32_t shared_bytes_per_block = 48 * 1024;
  uint32_t shared_bytes_per_block_opt_in = 227 * 1024;
  uint32_t shared_bytes_per_multiprocessor = 228 * 1024;
  uint32_t reserved_shared_bytes_per_block = 1024;
  uint64_t global_bytes = uint64_t{80} << 30;
  bool concurrent_managed_access = true;

  /// Gives text such as 90, for sm_90.
  int architecture() const { return major * 10 + minor; }
};

}  // namespace warpfuzz
