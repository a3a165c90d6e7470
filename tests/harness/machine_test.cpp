#include "support/machine.hpp"

#include <gtest/gtest.h>

#include <map>

#include "reports/scratch_folder.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kGibibyte = uint64_t{1} << 30;

/// Of a machine with 64 CPUs and 256 GiB whose file system holds `files`.
MachineLimits limits_with(const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  for (const auto& [path, content] : files) write_file_atomically(root / path, content);
  return within_control_groups({64, 256 * kGibibyte}, root.path());
}

TEST(MachineLimits, FollowTheTightestEnclosingGroupOfVersion2) {
  const MachineLimits limits = limits_with({{"proc/self/cgroup", "0::/jobs/mine\n"},
                                            {"sys/fs/cgroup/jobs/memory.max", "4294967296\n"},
                                            {"sys/fs/cgroup/jobs/cpu.max", "max 100000\n"},
                                            {"sys/fs/cgroup/jobs/mine/memory.max", "max\n"},
                                            {"sys/fs/cgroup/jobs/mine/cpu.max", "250000 100000\n"}});
  EXPECT_EQ(limits.cpus, 3);
  EXPECT_EQ(limits.memory_bytes, 4 * kGibibyte);
}

TEST(MachineLimits, FollowVersion1WhereAContainerMountsOnlyItsOwnGroup) {
  const MachineLimits limits =
      limits_with({{"proc/self/cgroup", "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n"},
                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
                   {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.cpus, 2);
  EXPECT_EQ(limits.memory_bytes, 2 * kGibibyte);
}

TEST(MachineLimits, AreTheHardwaresWithoutALimit) {
  EXPECT_EQ(limits_with({}).cpus, 64);
  const MachineLimits limits =
      limits_with({{"proc/self/cgroup", "4:memory:/\n1:cpu:/\n"},
                   {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"},
                   {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                   {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  EXPECT_EQ(limits.cpus, 64);
  EXPECT_EQ(limits.memory_bytes, 256 * kGibibyte);
}

TEST(MachineLimits, DefaultJobsAndTheirCapsFitInMemory) {
  const MachineLimits container = {64, 4 * kGibibyte};
  EXPECT_EQ(default_jobs(container), 4);
  EXPECT_LE(4 * default_memory_cap(container, 4), container.memory_bytes / 2);
  EXPECT_EQ(default_jobs({8, kGibibyte / 2}), 1);
  EXPECT_EQ(default_jobs({2, 64 * kGibibyte}), 2);
}

}  // namespace
}  // namespace warpfuzz
