#!/usr/bin/env bash
# Usage: package_test.sh FUNCTION BUILD_DIR
# Uses warpfuzz as the docs say, from outside the checkout.
# shellcheck disable=SC2016  # CMake expands its own variables.
# shellcheck source=tests/package/projects.sh
source "$(dirname -- "$0")/projects.sh"

build_dir=$2
prefix="$build_dir/tests/package/an empty prefix"

use_installation() { PATH=$prefix/bin:$PATH; }

use_clang() { CXX=$(command -v clang++-19 || command -v clang++) || need clang++; }

test_tarball_unpacks() {
  rm -rf "$prefix"
  mkdir "$prefix"
  expect_status 0 cpack --config "$build_dir/CPackConfig.cmake" -G TGZ -B .
  tar -xf warpfuzz-*.tar.gz -C "$prefix" --strip-components=1
  expect_status 1 grep -rIlF -e "$checkout" -e "$build_dir" "$prefix"/{lib,include}
  expect_status 0 find "$prefix" -type l
  [[ -z $output ]] || fail "the package has links"
  # Only development packages have libNAME.so.
  expect_status 1 grep -E -- ' -l(fmt|zstd|lz4|dw|gmp|archive)|\.so"' "$prefix"/lib/{pkgconfig/*,cmake/warpfuzz/*config.cmake}
  # Only the commands read users' files.
  expect_status 0 grep -lF libarchive "$prefix"/lib/pkgconfig/*
  [[ $output == "$prefix/lib/pkgconfig/warpfuzz.pc" ]] || fail "more than the commands need libarchive"
}

test_package_has_the_notices_of_what_it_holds() {
  local name notices=$prefix/share/doc/warpfuzz/third-party
  need dpkg-query
  for name in CLI11 Eigen fmt libFuzzer nlohmann_json RapidCheck; do
    expect_status 0 grep -ri copyright "$notices/$name"
  done
  expect_status 0 grep -r 'Mozilla Public License Version 2.0' "$notices/Eigen"
}

test_installed_program_has_its_corpus_and_sources() {
  local signature
  use_installation
  expect_status 0 warpfuzz check dense.add_row_sum --cases 0
  expect_output "$(find "$prefix/share/warpfuzz/corpus/dense.add_row_sum" -name '*.case' | wc -l) cases"
  # This shows whose corpus it is.
  echo damaged >"$prefix/share/warpfuzz/corpus/dense.add_row_sum/damaged.case"
  expect_status 0 warpfuzz check dense.add_row_sum --cases 0
  expect_output damaged.case
  rm "$prefix/share/warpfuzz/corpus/dense.add_row_sum/damaged.case"
  expect_status 1 warpfuzz check dense+tail-read --seed 1 --json installed.json
  expect_output "at $prefix/share/warpfuzz/kernels/dense/add_row_sum.cu:"
  expect_status 1 "$build_dir/warpfuzz" check dense+tail-read --seed 1 --json built.json
  signature=$(grep '"signature"' built.json)
  [[ $(grep '"signature"' installed.json) == "$signature" ]] || fail "the signature is not $signature"
  expect_status 1 warpfuzz fuzz dense+tail-read --no-corpus --jobs 1 --stop-at-first --seed 1
}

test_installed_program_checks_other_programs() {
  use_installation
  cat >program.cu <<'SOURCE'
__global__ void fill(int* x) { x[threadIdx.x] = 1; }
int main() { int* x; cudaMalloc(&x, 8); fill<<<1, 3>>>(x); return cudaDeviceSynchronize(); }
SOURCE
  expect_status 0 nvcc -lineinfo -arch=compute_80 program.cu -o program
  expect_status 1 warpfuzz run -- ./program
  expect_output 'at program.cu:1 in fill'
  expect_status 1 warpfuzz run -- sh -c 'echo "$LD_AUDIT" && LD_DEBUG=files ./program'
  expect_output "$prefix/lib/warpfuzz/libwarpfuzz-agent.so"
}

test_run_sees_sub_allocations() {
  cat >program.cu <<'SOURCE'
#include <warpfuzz/sub_allocations.hpp>
__global__ void fill(int* x) { x[threadIdx.x] = 1; }
int main() { int* pool; cudaMalloc(&pool, 64); fill<<<1, 3>>>(warpfuzz::mark_sub_allocation(pool, 8, "part")); }
SOURCE
  expect_status 0 nvcc -arch=compute_80 -Xcompiler -fPIC -I"$prefix/include" program.cu -o program
  expect_status 1 "$prefix/bin/warpfuzz" run -- ./program
  expect_output "8-byte allocation 'part'"
}

slow_test_suite_and_oracles_from_the_package() {
  use_installation
  code_block test-suites.md cuda >scale.cu
  code_block test-suites.md cpp >tests.cpp
  { code_block properties.md cuda && code_block oracles.md cuda; } >oracles.cu
  cat >CMakeLists.txt <<SOURCE
cmake_minimum_required(VERSION 3.22)
project(mine LANGUAGES CXX CUDA)
find_package(warpfuzz REQUIRED)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
enable_testing()
$(code_block test-suites.md cmake)
warpfuzz_add_property_binary(oracles SOURCES oracles.cu TEST_ARGUMENTS --cases 10
                             LIBRARIES warpfuzz::oracle_gmp warpfuzz::oracle_eigen warpfuzz::oracle_tfhe)
SOURCE
  build_project -DCMAKE_CUDA_ARCHITECTURES=80
  expect_status 0 ctest --test-dir build --no-tests=error --output-on-failure
  sed -i 's/i < n/i <= n/' scale.cu
  expect_status 0 cmake --build build
  expect_status 1 build/unit_tests
  expect_output 'at scale.cu:3 in scale'
}

test_tutorial_from_the_package() {
  use_installation
  write_tutorial_project
  build_project
  expect_tutorial_bug build/properties
  expect_status 0 build/properties corpus add warpfuzz-out/findings
  expect_status 8 ctest --test-dir build --output-on-failure
  expect_output tests/corpus/signal.difference/
  apply_tutorial_fix
  expect_status 0 cmake --build build
  expect_status 0 ctest --test-dir build --no-tests=error
}

test_init_never_overwrites() {
  echo mine >saxpy.cu
  ln -s nowhere saxpy.hpp
  expect_status 2 "$prefix/bin/warpfuzz" init .
  expect_output 'already has saxpy.cu, saxpy.hpp, so nothing was written'
  [[ $(<saxpy.cu) == mine && ! -e CMakeLists.txt && ! -e nowhere ]] || fail "it wrote a file"
  expect_status 2 "$prefix/bin/warpfuzz" init saxpy.cu/inside
  expect_status 0 "$prefix/bin/warpfuzz" init 'a/new folder'
  expect_status 0 grep -F "HINTS \"$prefix\"" 'a/new folder/CMakeLists.txt'
}

slow_test_init_from_the_build_folder() {
  need make
  unset CMAKE_GENERATOR
  expect_status 0 "$build_dir/warpfuzz" init .
  build_project
  expect_status 0 ctest --test-dir build --no-tests=error
  sed -i 's/if (i < n)/if (i <= n)/' saxpy.cu
  expect_status 0 cmake --build build
  expect_status 1 build/properties check --seed 1
  expect_output $'n = 1\n'
}

slow_test_init_from_the_package_with_clang() {
  local libraries
  use_clang
  expect_status 0 "$prefix/bin/warpfuzz" init .
  build_project -DCMAKE_CUDA_HOST_COMPILER="$CXX"
  expect_status 0 ctest --test-dir build --no-tests=error

  # The objects of that build serve to try the pkg-config line with Clang as the linker.
  eval "libraries=($(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --libs warpfuzz))"
  expect_status 0 "$CXX" build/CMakeFiles/properties.dir/properties.cpp.o build/libsaxpy_warpfuzz.a "${libraries[@]}" -o by_hand
  expect_status 0 ./by_hand check --cases 10
}

slow_test_makefile_from_the_docs() {
  local libraries
  need make
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  write_tutorial_project
  code_block installing.md make >Makefile
  expect_status 0 make
  expect_tutorial_bug ./properties

  eval "libraries=($(pkg-config --cflags --libs warpfuzz))"
  expect_status 0 "$CXX" -std=c++17 -c -Isrc -I"$prefix/include" tests/properties.cpp
  expect_status 0 nvcc -c -gencode arch=compute_80,code=sm_80 src/difference.cu
  expect_status 0 nvcc -cudart none properties.o difference.o "${libraries[@]}" -o without_ptx
  expect_status 2 ./without_ptx check
  expect_output 'built with no PTX'
  expect_status 0 nvcc properties.o difference.o -lcudart_static "${libraries[@]}" -o with_nvidia_runtime
  expect_status 2 ./with_nvidia_runtime check
  expect_output "linked with NVIDIA's CUDA runtime"
}

production_commands() { ninja -C build -t commands filters; }

slow_test_tangled_library() {
  local before
  use_installation
  cp -R "$checkout/tests/package/tangled/." .
  expect_status 0 cmake -B build -DWITH_PROPERTIES=OFF
  before=$(production_commands)
  expect_status 0 cmake -B build -DWITH_PROPERTIES=ON
  [[ $(production_commands) == "$before" ]] || fail "the production build has changed"
  expect_status 0 cmake --build build --target tests/all
  expect_status 0 ctest --test-dir build --no-tests=error --verbose
  expect_output '1 target, 7 cases each'
  expect_status 1 build/tests/tangled check filters+overrun --seed 1
  expect_output 'at maths/maths.cu:'
  expect_status 0 build/tests/tangled_libfuzzer -runs=20
  expect_status 77 env WARPFUZZ_TARGETS=filters+overrun build/tests/tangled_libfuzzer -runs=20
  expect_output 'at maths/maths.cu:'
  expect_status 0 readelf -d build/tests/tangled
  expect_no_output libcuda
}

# The kernel comes as objects built for a card alone, and the property as a source that a library hands on.
slow_test_objects_and_shared_sources() {
  use_installation
  write_tutorial_project
  cat >CMakeLists.txt <<'PROJECT'
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 80-real)
project(objects LANGUAGES CXX CUDA)
find_package(warpfuzz REQUIRED)
enable_testing()
warpfuzz_add_property_binary(properties SOURCES $<TARGET_OBJECTS:kernels> LIBRARIES shared_sources LIBFUZZER NO_TEST)
add_library(kernels OBJECT EXCLUDE_FROM_ALL src/difference.cu)
target_include_directories(kernels PRIVATE src)
add_library(shared_sources INTERFACE)
target_sources(shared_sources INTERFACE tests/properties.cpp)
PROJECT
  build_project
  expect_tutorial_bug build/properties
  expect_status 77 build/properties_libfuzzer warpfuzz-out/findings/*/*.case
  expect_output 'at src/difference.cu:11'
  expect_status 0 ctest --test-dir build --show-only
  expect_output 'Total Tests: 0'
}

slow_test_prebuilt_shared_libraries() {
  use_installation
  write_tutorial_project
  expect_status 0 nvcc -c -lineinfo -arch=compute_80 -Xcompiler -fPIC src/difference.cu
  expect_status 0 nvcc -shared -cudart shared difference.o -o libshares.so -Xlinker "-rpath,$(nvidia_libraries)"
  expect_status 0 nvcc -shared -cudart static difference.o -o libhides.so
  cat >CMakeLists.txt <<'PROJECT'
cmake_minimum_required(VERSION 3.22)
project(prebuilt LANGUAGES CXX CUDA)
find_package(warpfuzz REQUIRED)
include_directories(src)
foreach(name shares hides)
  warpfuzz_add_property_binary(${name} SOURCES tests/properties.cpp LIBRARIES "${PROJECT_SOURCE_DIR}/lib${name}.so")
endforeach()
PROJECT
  build_project
  expect_tutorial_bug build/shares
  # With no card to see, NVIDIA's runtime does nothing.
  expect_status 1 env CUDA_VISIBLE_DEVICES= build/hides check --seed 1
  expect_output "libhides.so holds its own copy of NVIDIA's CUDA runtime"
}

nvidia_libraries() { sed -n 's|^WARPFUZZ_NVIDIA_RUNTIME:FILEPATH=\(.*\)/.*|\1|p' "$build_dir/CMakeCache.txt"; }

slow_test_deb_names_its_dependencies() {
  need dpkg-shlibdeps dpkg-deb file
  expect_status 0 cpack --config "$build_dir/CPackConfig.cmake" -G DEB -B .
  expect_status 0 dpkg-deb --field warpfuzz_*.deb Depends
  for library in libc6 libstdc++6 libarchive13 libdw1 libzstd1 liblz4-1 libfmt libgmp; do expect_output "$library"; done
  expect_no_output -dev
  dpkg-deb --extract warpfuzz_*.deb root
  expect_status 1 root/usr/bin/warpfuzz check dense+tail-read --seed 1
  expect_output 'at root/usr/share/warpfuzz/kernels/dense/'
}

# The repository is made from the working tree, so the test needs no commit, and no Git checkout.
make_repository() {
  mkdir "$1"
  # shellcheck source=ci/lib/files.sh
  (source "$checkout/ci/lib/files.sh" && cd "$checkout" && project_files |
    tar --null --ignore-failed-read -T - -cf -) | tar -C "$1" -xf -
  git -C "$1" init --quiet --initial-branch=main
  git -C "$1" add --all
  git -C "$1" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit --quiet -m warpfuzz
}

# Clang, if there is one, is both the quicker and the compiler that the main build has not tried.
slow_test_tutorial_from_a_git_url() {
  local project fetch
  need git
  CXX=${WARPFUZZ_TEST_CXX:-$(command -v clang++-19 || echo "$CXX")}
  make_repository "$scratch/warpfuzz"
  write_tutorial_project
  fetch=$(code_block installing.md cmake FetchContent_Declare)
  fetch=$'include(unchanged.cmake)\nremember_settings()\n'${fetch/<URL>/"file://$scratch/warpfuzz"}
  project=$(<CMakeLists.txt)
  echo "${project/'find_package(warpfuzz REQUIRED)'/"$fetch"$'\nrequire_same_settings()'}" >CMakeLists.txt
  cp "$checkout/tests/package/unchanged.cmake" .
  # With neither optimisation nor debugging information.
  build_project -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=
  expect_tutorial_bug build/properties
  expect_status 0 ninja -C build -t commands
  for part in /kernels/ /oracles/ warpfuzz-src/tests/; do expect_no_output "$part"; done
  expect_status 0 ctest --test-dir build --show-only
  expect_output 'Total Tests: 1'
  expect_status 0 cmake --install build --prefix installed
  [[ ! -e installed && ! -e build/compile_commands.json ]] || fail "warpfuzz has added to the parent's outputs"
}

"$1"
