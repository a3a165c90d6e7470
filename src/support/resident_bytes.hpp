#pragma once

#include <sys/types.h>

#include <cstdint>

namespace warpfuzz {

/// The memory that a process holds now. Zero if it has gone.
uint64_t resident_bytes(pid_t process);

}  // namespace warpfuzz
