#include "backend/emulator/memory/host_pages.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace warpfuzz::emulator {

bool is_mapped(uint64_t address, uint64_t size) {
  const uint64_t lead = address % static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  // An asynchronous msync only checks its range.
  return msync(reinterpret_cast<void*>(address - lead), lead + size, MS_ASYNC) == 0 || errno != ENOMEM;
}

bool refuses_stores(uint64_t address) {
  // The system adds zero to the word atomically, so no other thread's store is lost.
  uint32_t no_waiters = 0;
  return syscall(SYS_futex, &no_waiters, FUTEX_WAKE_OP_PRIVATE, 0, 0, address - address % sizeof(uint32_t),
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) < 0 &&
         errno == EFAULT;
}

/// A page that has been swapped out is not resident either, so its bytes are looked at too.
bool is_untouched(const std::byte* data, uint32_t size) {
  unsigned char resident = 1;
  return mincore(const_cast<std::byte*>(data), 1, &resident) == 0 && (resident & 1) == 0 &&
         std::all_of(data, data + size, [](std::byte byte) { return byte == std::byte{0}; });
}

}  // namespace warpfuzz::emulator
