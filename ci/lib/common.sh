# shellcheck shell=bash
# Paths and messages for the scripts of ci/.
# shellcheck disable=SC2034  # The scripts that source this file use its variables.

source_dir=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=$source_dir/build

# Stands before /proc, /sys, /etc and /usr wherever set-up looks at the machine, so that tests can fake one.
system_root=${WARPFUZZ_SYSTEM_ROOT:-}

say() { printf '==> %s\n' "$*"; }

# stop LINE...: says why the job cannot be done, and exits with status 2.
stop() {
  printf 'error: %s\n' "$1" >&2
  shift
  (($# == 0)) || printf '%s\n' "$@" >&2
  exit 2
}

# quoted WORD...: the words as a command that can be pasted into a shell.
quoted() {
  local line
  printf -v line '%q ' "$@"
  printf '%s\n' "${line% }"
}

# usage: prints the comment at the head of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }
