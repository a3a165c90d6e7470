#pragma once

#include <cstdint>

namespace warpfuzz::gpu {

/// Every byte of fresh and freed memory, and of the slack around an allocation. As a float or an index it is
/// huge, and as a pointer it is invalid.
inline constexpr uint8_t kPoison = 0x7f;

/// How to use a GPU. It is plain data, since it reaches other processes through shared memory.
struct Settings {
  int ordinal = 0;            ///< It counts among the visible GPUs.
  bool machine_code = false;  ///< Load fat binaries as they are, rather than their PTX.
  bool managed_memory = true;
  uint32_t alignment = 16;     ///< An allocation that ends at an unmapped page is aligned to this.
  double kernel_timeout = 10;  ///< It is in seconds.
};

}  // namespace warpfuzz::gpu
