#!/usr/bin/env bash
# What the OSS-Fuzz scripts ask of CMake and leave in $OUT. The compilers are mocks.
# shellcheck disable=SC2016  # The mocks expand their own variables.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"
complete_machine
use_real cksum install

cp -R "$original/fuzz" "$project"
put "$project/corpus/dense.sum/a.case"
put "$project/corpus/dense.sum+planted/b.case"
put "$project/corpus/plot.sort/c.case"
put "$sandbox/libfmt.so.9"
put "$sandbox/libc.so.6"
mock clang++
mock ninja 'mkdir -p "$2/fuzz" && touch "$2/fuzz/dense_fuzzer"'
mock ldd "printf '\t%s => $sandbox/%s (0x1)\n' libfmt.so.9 libfmt.so.9 libc.so.6 libc.so.6"
mock zip 'cat >"$3"'
export SRC=$sandbox OUT="$sandbox/the out" WORK="$sandbox/the work" CXX=clang++ SANITIZER=undefined \
  CXXFLAGS='-fsanitize=shift,null -stdlib=libc++' LIB_FUZZING_ENGINE=-fsanitize=fuzzer
build=$project/fuzz/oss-fuzz/build.sh

test_out_gets_the_binary_its_libraries_and_its_seeds() {
  expect_status 0 "$build"
  [[ -x $OUT/dense_fuzzer && -e $OUT/lib/libfmt.so.9 && ! -e $OUT/lib/libc.so.6 ]] || fail "wrong files in OUT"
  [[ $(cat "$OUT/dense_fuzzer_seed_corpus.zip") == dense.sum/a.case ]] || fail "wrong seeds"
}

test_both_compilers_get_the_flags_without_libcxx() {
  expect_status 0 "$build"
  expect_call '-DCMAKE_CXX_FLAGS=-fsanitize=shift,null -stdlib=libstdc++ '
  expect_call -DWARPFUZZ_FUZZING_ENGINE=-fsanitize=fuzzer
  "$(find "$WORK" -name clang++)" -c launcher.cpp
  expect_call 'clang++ -fsanitize=shift,null -stdlib=libstdc++ -c launcher.cpp'
}

test_what_cannot_work_is_refused() {
  expect_status 2 env SANITIZER=memory "$build"
  expect_output MemorySanitizer
  expect_status 2 env FUZZING_ENGINE=afl "$build"
  expect_output 'not afl'
  expect_status 2 env OUT= "$build"
  expect_output 'OUT is not set'
  expect_no_call cmake
}

test_the_image_gets_a_build_script() {
  mock_at "$project/ci/fetch-nvcc"
  expect_status 0 "$project/fuzz/oss-fuzz/set-up-image.sh"
  expect_call "fetch-nvcc $WARPFUZZ_SYSTEM_ROOT/usr/local"
  expect_status 0 "$SRC/build.sh"
  expect_output "The fuzzers are in $OUT"
}

"$1"
