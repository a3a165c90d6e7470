#pragma once

#include <sys/types.h>

#include <cstdint>

namespace warpfuzz {

/// Returns the memory that a process holds now. Returns zero if it has gone.
uint64_t resident_bytes(pid_t process);

}  // namespace warpfuzz
