#!/usr/bin/env bash
# The job count under each kind of limit.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"

gib=$((1024 * 1024 * 1024))
mock nproc 'echo 16'

# shellcheck source=/dev/null
job_count() { (source "$project/ci/lib/jobs.sh" && job_count); }

expect_jobs() {
  expect_status 0 job_count
  [[ $output == "$1" ]] || fail "expected $1 jobs"
}

test_follows_processor_affinity() {
  rm "$sandbox/bin/nproc"
  use_real nproc taskset
  taskset -pc "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)" $$ >/dev/null
  OMP_NUM_THREADS=9 expect_jobs 1
}

test_no_limit_in_either_version() {
  put_system proc/self/cgroup 4:memory:/ 1:cpu,cpuacct:/ 0::/
  put_system sys/fs/cgroup/cpu.max 'max 100000'
  put_system sys/fs/cgroup/memory.max max
  put_system sys/fs/cgroup/cpu/cpu.cfs_quota_us -1
  put_system sys/fs/cgroup/cpu/cpu.cfs_period_us 100000
  put_system sys/fs/cgroup/memory/memory.limit_in_bytes 9223372036854771712
  expect_jobs 16
}

test_v2_quota_rounds_up() {
  put_system proc/self/cgroup 0::/
  put_system sys/fs/cgroup/cpu.max '250000 100000'
  expect_jobs 3
}

test_v2_memory_limit_of_an_ancestor() {
  put_system proc/self/cgroup 0::/user/job
  put_system sys/fs/cgroup/user/job/memory.max $((12 * gib))
  expect_jobs 8
  put_system sys/fs/cgroup/user/memory.max $((4 * gib))
  expect_jobs 2
}

test_v1_limits_at_the_root_of_a_container() {
  put_system proc/self/cgroup 5:cpuset:/other 4:memory:/docker/abc 1:cpu,cpuacct:/docker/abc
  put_system sys/fs/cgroup/cpu/other/cpu.cfs_quota_us 50000
  put_system sys/fs/cgroup/cpu/other/cpu.cfs_period_us 50000
  put_system sys/fs/cgroup/cpu/cpu.cfs_quota_us 250000
  put_system sys/fs/cgroup/cpu/cpu.cfs_period_us 50000
  expect_jobs 5
  put_system sys/fs/cgroup/memory/memory.limit_in_bytes $((6 * gib))
  expect_jobs 4
}

test_available_memory_leaves_at_least_one() {
  put_system proc/meminfo 'MemTotal:       65000000 kB' 'MemAvailable:    5000000 kB'
  expect_jobs 3
  put_system proc/meminfo 'MemAvailable:     500000 kB'
  expect_jobs 1
}

test_the_user_decides() {
  CMAKE_BUILD_PARALLEL_LEVEL=40 expect_jobs 40
  CMAKE_BUILD_PARALLEL_LEVEL=many expect_status 2 job_count
  expect_output "must be a positive number, not 'many'"
}

"$1"
