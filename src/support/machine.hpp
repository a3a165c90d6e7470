#pragma once

#include <cstdint>
#include <string>

namespace warpfuzz {

struct MachineLimits {
  uint64_t cpus = 1;
  uint64_t memory_bytes = 0;
};

/// Returns what this process may use: the least of the hardware, its CPU affinity and its control groups.
MachineLimits machine_limits();

/// `limits`, lowered by every enclosing control group, of version 1 or 2. /proc and /sys are read under
/// `root`.
MachineLimits within_control_groups(MachineLimits limits, const std::string& root);

/// Returns one job for each CPU, as far as each job can have 1 GiB.
uint64_t default_jobs(const MachineLimits& limits);
uint64_t default_memory_cap(const MachineLimits& limits, uint64_t jobs);

}  // namespace warpfuzz
