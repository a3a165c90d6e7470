#include "support/resident_bytes.hpp"

#include <unistd.h>

#include <cstdlib>

#include "support/files.hpp"

namespace warpfuzz {

uint64_t resident_bytes(pid_t process) {
  // The second of its numbers counts the resident pages.
  const std::string sizes = read_if_present("/proc/" + std::to_string(process) + "/statm");
  const size_t blank = sizes.find(' ');
  if (blank == std::string::npos) return 0;
  return std::strtoull(&sizes[blank], nullptr, 10) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace warpfuzz
