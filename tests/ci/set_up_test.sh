#!/usr/bin/env bash
# Packages, nvcc and the build folder, as ci/test sets them up.
# shellcheck disable=SC2016  # The mocks expand their own variables.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"
complete_machine

install='install -y --no-install-recommends'

lose_zstd() {
  rm "$WARPFUZZ_SYSTEM_ROOT/usr/include/zstd.h"
  mock apt-get '[[ $* != *install* ]] || touch "$WARPFUZZ_SYSTEM_ROOT/usr/include/zstd.h"'
}

# mock_pip [LINE...]: unpacks a toolkit, then runs the lines, in which $cuda is its folder.
mock_pip() {
  local part
  mock_at "$sandbox/wheels/bin/nvcc" 'echo "release 13.0, V13.0.88"'
  for part in bin/{ptxas,fatbinary} nvvm/bin/cicc include/{crt/host_runtime.h,cuda_runtime.h,cccl/cub/cub.cuh} \
    lib/libcudart.so.13; do
    put "$sandbox/wheels/$part"
  done
  mock python3 '[[ $3 == install ]] || exit 0' 'while [[ $1 != --target ]]; do shift; done' \
    'cuda=$2/nvidia/cu13' 'mkdir "$2/nvidia" && cp -R "${CALLS%/*}/wheels" "$cuda"' "$@"
}

test_a_complete_machine_needs_nothing() {
  expect_status 0 "$project/ci/test"
  expect_no_call apt-get
  [[ ! -e $project/build/cuda ]] || fail "fetched a toolkit"
}

test_no_root_prints_the_command_and_stops() {
  lose_zstd
  rm "$sandbox/bin/ninja"
  expect_status 2 "$project/ci/test"
  expect_output "  apt-get update && apt-get $install ninja-build libzstd-dev"
  expect_no_call apt-get
  expect_no_call cmake
}

test_sudo_with_a_password_is_not_used() {
  lose_zstd
  mock sudo 'exit 1'
  expect_status 2 "$project/ci/test"
  expect_output "sudo apt-get update && sudo apt-get $install libzstd-dev"
  expect_no_call apt-get
}

test_sudo_installs_without_asking() {
  lose_zstd
  mock sudo '[[ $1 == -n ]] && { [[ $2 == true ]] || "${@:2}"; }'
  expect_status 0 "$project/ci/test"
  expect_call 'sudo -n env DEBIAN_FRONTEND=noninteractive apt-get'
}

test_root_installs_only_what_is_missing() {
  lose_zstd
  mock id 'echo 0'
  expect_status 0 "$project/ci/test"
  expect_output $'Installing with apt-get: libzstd-dev\n'
  expect_call "$install libzstd-dev"
}

test_a_failed_installation_stops() {
  lose_zstd
  mock id 'echo 0'
  mock apt-get 'exit 100'
  expect_status 2 "$project/ci/test"
  expect_output 'could not install'
  mock apt-get
  expect_status 2 "$project/ci/test"
  expect_output 'not to be found: libzstd-dev'
}

test_libfuzzers_package_follows_the_release() {
  rm -r "$WARPFUZZ_SYSTEM_ROOT/usr/lib"
  expect_status 2 "$project/ci/test"
  expect_output "$install libclang-rt-dev"
  put_system etc/os-release ID=ubuntu VERSION_CODENAME=jammy
  expect_status 2 "$project/ci/test"
  expect_output "$install libclang-common-14-dev"
}

test_other_systems_get_a_notice() {
  lose_zstd
  put_system etc/os-release ID=fedora
  expect_status 0 "$project/ci/test"
  expect_output 'equivalents of: libzstd-dev'
  expect_no_call apt-get
}

test_one_command_names_pip_too() {
  rm "$sandbox"/bin/{nvcc,cmake}
  expect_status 2 "$project/ci/test"
  expect_output "$install cmake python3-pip"
}

test_nvcc_is_found_off_the_path() {
  mkdir -p "$sandbox/my cuda/bin" "$WARPFUZZ_SYSTEM_ROOT/usr/local"
  mv "$sandbox/bin/nvcc" "$sandbox/my cuda/bin"
  CUDA_HOME="$sandbox/my cuda" expect_status 0 sh "$project/cmake/locate-nvcc.sh" "$project/build"
  expect_output "$sandbox/my cuda/bin/nvcc"
  CUDACXX="$sandbox/my cuda/bin/nvcc" expect_status 0 "$project/ci/test"
  mv "$sandbox/my cuda" "$WARPFUZZ_SYSTEM_ROOT/usr/local/cuda"
  expect_status 0 "$project/ci/test"
}

test_an_old_nvcc_is_replaced_once() {
  mock nvcc 'echo "release 11.5, V11.5.119"'
  mock_pip
  expect_status 0 "$project/ci/test"
  expect_call nvidia-cuda-nvcc==13.0.88
  expect_status 0 sh "$project/cmake/locate-nvcc.sh" "$project/build"
  expect_output "$project/build/cuda/bin/nvcc"
  : >"$CALLS"
  expect_status 0 "$project/ci/test"
  expect_no_call pip
}

test_a_broken_fetch_leaves_no_toolkit() {
  local mishap
  rm "$sandbox/bin/nvcc"
  for mishap in 'exit 1' 'rm "$cuda/nvvm/bin/cicc"' 'kill -KILL $PPID'; do
    mock_pip "$mishap"
    if "$project/ci/test" >/dev/null 2>&1; then fail "passed after: $mishap"; fi
    [[ ! -e $project/build/cuda ]] || fail "a toolkit is left after: $mishap"
  done
  mock_pip
  expect_status 0 "$project/ci/test"
  [[ -e $project/build/cuda/lib64/libcudart.so && ! -e $project/build/cuda.partial ]] || fail "did not recover"
}

test_cmake_without_nvcc_names_the_remedy() {
  rm "$sandbox/bin/nvcc"
  use_real cmake
  expect_status 1 cmake -DPROJECT_SOURCE_DIR=/source -DPROJECT_BINARY_DIR="$project/build" \
    -P "$project/cmake/EnableCuda.cmake"
  expect_output "\"/source/ci/fetch-nvcc\" \"$project/build\""
}

test_a_stale_build_folder_gets_a_remedy_that_works() {
  local entry
  put "$project/build/keep"
  for entry in CMAKE_HOME_DIRECTORY:INTERNAL=/elsewhere CMAKE_CACHEFILE_DIR:INTERNAL=/elsewhere/build \
    'CMAKE_GENERATOR:INTERNAL=Unix Makefiles' CMAKE_CUDA_COMPILER:FILEPATH=/gone/nvcc; do
    put "$project/build/CMakeCache.txt" "$entry"
    expect_status 2 "$project/ci/test"
    expect_output "${entry#*=}"
    bash -c "${output##*$'\n'}"
    expect_status 0 "$project/ci/test"
  done
  [[ -e $project/build/keep ]] || fail "the remedy removed other files"
}

"$1"
