# shellcheck shell=bash source=ci/lib/common.sh
# How many compilers or tests fit in the machine or container at once.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

bytes_per_job=$((1536 * 1024 * 1024))

# cgroup_folders CONTROLLER: this process's cgroup and its ancestors, in v1 and v2, since each may hold a limit.
# A container often sees its own cgroup at the root of the mount, under none of the names on the way there.
cgroup_folders() {
  local controllers path
  [[ -r $system_root/proc/self/cgroup ]] || return 0
  while IFS=: read -r _ controllers path; do
    [[ -z $controllers || ,$controllers, == *,$1,* ]] || continue
    while :; do
      printf '%s\n' "$system_root/sys/fs/cgroup${controllers:+/$1}$path"
      [[ $path == */* ]] || break
      path=${path%/*}
    done
  done <"$system_root/proc/self/cgroup"
}

# "No limit" is written as max or -1, or as a number too large to matter.
is_limit() { [[ $1 =~ ^[1-9][0-9]{0,17}$ ]]; }

contents() { cat -- "$1" 2>/dev/null || true; }

# Prints the job count that each limit on processors allows.
processor_bounds() {
  local folder quota period
  OMP_NUM_THREADS='' OMP_THREAD_LIMIT='' nproc
  while IFS= read -r folder; do
    read -r quota period <<<"$(contents "$folder/cpu.max")"
    if [[ -z $quota ]]; then
      quota=$(contents "$folder/cpu.cfs_quota_us")
      period=$(contents "$folder/cpu.cfs_period_us")
    fi
    if is_limit "$quota" && is_limit "$period"; then echo $(((quota + period - 1) / period)); fi
  done < <(cgroup_folders cpu)
}

# Prints the job count that each limit on memory allows.
memory_bounds() {
  local folder file limit
  limit=$(contents "$system_root/proc/meminfo" | sed -n 's/^MemAvailable: *\([0-9]*\) kB$/\1/p')
  if is_limit "$limit"; then echo $((limit * 1024 / bytes_per_job)); fi
  while IFS= read -r folder; do
    for file in memory.max memory.high memory.limit_in_bytes; do
      limit=$(contents "$folder/$file")
      if is_limit "$limit"; then echo $((limit / bytes_per_job)); fi
    done
  done < <(cgroup_folders memory)
}

# Prints CMAKE_BUILD_PARALLEL_LEVEL if it is set, else the tightest bound, and at least 1.
job_count() {
  local jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-}
  if [[ -z $jobs ]]; then
    jobs=$({ processor_bounds && memory_bounds; } | sort -n | sed -n 1p)
  elif ! is_limit "$jobs"; then
    stop "CMAKE_BUILD_PARALLEL_LEVEL must be a positive number, not '$jobs'."
  fi
  echo $((jobs > 0 ? jobs : 1))
}
