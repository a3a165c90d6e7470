# shellcheck shell=bash
# A copy of the scripts on a fake machine: an empty system root, and a PATH of basic tools and mocks alone,
# so that no test can reach the real apt-get, sudo or pip.
set -euo pipefail

original=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
sandbox=$(realpath "$(mktemp -d)")
trap 'rm -rf "$sandbox"' EXIT
project="$sandbox/a project"
export WARPFUZZ_SYSTEM_ROOT="$sandbox/system root" CALLS=$sandbox/calls

mkdir -p "$project" "$sandbox/bin" "$WARPFUZZ_SYSTEM_ROOT"
cp -R "$original"/{ci,.ci,cmake} "$project"
: >"$CALLS"
for tool in awk bash cat chmod cp cut dirname env find flock grep ln mkdir mktemp mv realpath rm sed sh sort stat touch xargs; do
  ln -s "$(command -v "$tool")" "$sandbox/bin/$tool"
done
real_path=$PATH
PATH=$sandbox/bin
unset CMAKE_BUILD_PARALLEL_LEVEL CMAKE_PREFIX_PATH CUDACXX CUDA_HOME CUDA_PATH WARPFUZZ_TEST_DATA
cd "$sandbox"

# put FILE [LINE...]
put() {
  mkdir -p "$(dirname "$1")"
  rm -f "$1"
  printf '%s\n' "${@:2}" >"$1"
}

put_system() { put "$WARPFUZZ_SYSTEM_ROOT/$1" "${@:2}"; }

# mock_at FILE [LINE...]: a command that records its call, then runs the lines.
mock_at() {
  # shellcheck disable=SC2016
  put "$1" '#!/usr/bin/env bash' 'echo "${0##*/} $*" >>"$CALLS"' "${@:2}"
  chmod +x "$1"
}

mock() { mock_at "$sandbox/bin/$1" "${@:2}"; }

# use_real COMMAND...: skips the test on a machine that lacks one.
use_real() {
  local name path
  for name in "$@"; do
    path=$(PATH=$real_path command -v "$name") || { echo "skipped: no $name" && exit 77; }
    ln -sf "$path" "$sandbox/bin/$name"
  done
}

# A Debian with all that the build needs, an ordinary user, and no sudo.
complete_machine() {
  local name
  put_system etc/os-release ID=debian
  put_system usr/lib/llvm-16/lib/clang/16/lib/linux/libclang_rt.fuzzer_no_main-x86_64.a
  while read -r name; do put_system "usr/include/$name"; done \
    < <(sed -n 's/^build .* has_header //p' "$project/ci/lib/packages.sh")
  for name in g++ cmake ctest ninja pkg-config apt-get; do mock "$name"; done
  mock nvcc 'echo "Cuda compilation tools, release 13.0, V13.0.88"'
  mock id 'echo 1000'
  mock nproc 'echo 3'
}

fail() {
  printf 'FAILED: %s\n--- output\n%s\n--- calls\n%s\n' "$1" "${output:-}" "$(cat "$CALLS")"
  exit 1
}

# expect_status STATUS COMMAND...: keeps what it printed for expect_output.
expect_status() {
  local status=0
  output=$("${@:2}" 2>&1 </dev/null) || status=$?
  ((status == $1)) || fail "'${*:2}' exited with $status, not $1"
}

expect_output() { [[ $output == *"$1"* ]] || fail "the output lacks '$1'"; }
expect_call() { grep -qF -- "$1" "$CALLS" || fail "no call '$1'"; }
expect_no_call() { ! grep -qF -- "$1" "$CALLS" || fail "a call '$1'"; }
