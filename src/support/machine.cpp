#include "support/machine.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kGibibyte = uint64_t{1} << 30;

/// Returns zero for a missing word, "max" and "-1", which all mean no limit.
uint64_t number_at(std::string_view text, int index) {
  std::string_view word = take_word(text);
  for (; index > 0; --index) word = take_word(text);
  uint64_t number = 0;
  std::from_chars(word.data(), word.data() + word.size(), number);
  return number;
}

void lower_by_group(MachineLimits& limits, const std::string& folder) {
  for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"}) {
    const uint64_t bytes = number_at(read_if_present(folder + name), 0);
    if (bytes > 0) limits.memory_bytes = std::min(limits.memory_bytes, bytes);
  }
  const std::string share = fmt::format("{} {} {}", read_if_present(folder + "/cpu.max"),
                                        read_if_present(folder + "/cpu.cfs_quota_us"),
                                        read_if_present(folder + "/cpu.cfs_period_us"));
  const uint64_t quota = number_at(share, 0);
  const uint64_t period = number_at(share, 1);
  if (quota > 0 && period > 0) limits.cpus = std::min(limits.cpus, (quota + period - 1) / period);
}

}  // namespace

MachineLimits within_control_groups(MachineLimits limits, const std::string& root) {
  const std::string groups = read_if_present(root + "/proc/self/cgroup");
  // Each line is "id:controllers:path". In a container the mount is the group itself, which the walk reaches
  // last.
  for (std::string_view line : split_lines(groups)) {
    line.remove_prefix(line.find(':') + 1);
    const std::string mount = fmt::format("{}/sys/fs/cgroup/{}", root, line.substr(0, line.find(':')));
    std::string_view path = line.substr(line.find(':') + 1);
    for (; path.find('/') != std::string_view::npos; path = path.substr(0, path.rfind('/'))) {
      lower_by_group(limits, mount + std::string(path));
    }
    lower_by_group(limits, mount);
  }
  return limits;
}

MachineLimits machine_limits() {
  cpu_set_t allowed;
  const long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                        : sysconf(_SC_NPROCESSORS_ONLN);
  const auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return within_control_groups({static_cast<uint64_t>(std::max(cpus, 1L)), bytes}, "");
}

uint64_t default_jobs(const MachineLimits& limits) {
  return std::clamp<uint64_t>(limits.memory_bytes / kGibibyte, 1, limits.cpus);
}

uint64_t default_memory_cap(const MachineLimits& limits, uint64_t jobs) {
  // A job has a second worker while it shrinks, and a worker may overshoot the cap before it is stopped.
  return std::clamp(limits.memory_bytes / (3 * jobs), kGibibyte / 16, 2 * kGibibyte);
}

}  // namespace warpfuzz
