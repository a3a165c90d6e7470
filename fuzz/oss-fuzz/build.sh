#!/usr/bin/env bash
# Usage: fuzz/oss-fuzz/build.sh
# Builds the stock libFuzzer binaries and their seed corpora into $OUT, as OSS-Fuzz and ClusterFuzzLite ask.
# It needs OUT, WORK, CXX, CXXFLAGS, LIB_FUZZING_ENGINE and SANITIZER; docs/libfuzzer.md has an example.
set -euo pipefail
# shellcheck source=ci/lib/jobs.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../../ci/lib/jobs.sh"

check_contract() {
  local name
  for name in OUT WORK CXX CXXFLAGS LIB_FUZZING_ENGINE SANITIZER; do
    [[ -n ${!name:-} ]] || stop "$name is not set." "$(usage)"
  done
  [[ ${FUZZING_ENGINE:-libfuzzer} == libfuzzer ]] ||
    stop "the kernels' coverage reaches libFuzzer alone, and not $FUZZING_ENGINE."
  [[ $SANITIZER != memory ]] ||
    stop "MemorySanitizer needs an instrumented libc++, and nvcc works with libstdc++ alone."
}

# nvcc splits the host compiler's options at commas, so a script gives it the flags.
write_host_compiler() {
  local words
  read -r -a words <<<"$flags"
  mkdir -p -- "$build_dir/host"
  printf '#!/usr/bin/env bash\nexec %s "$@"\n' "$(quoted "$CXX" "${words[@]}")" >"$build_dir/host/clang++"
  chmod +x "$build_dir/host/clang++"
}

configure() {
  CUDAFLAGS="-allow-unsupported-compiler" cmake -S "$source_dir" -B "$build_dir" -G Ninja -DBUILD_TESTING=OFF \
    -DCMAKE_CXX_COMPILER="$CXX" -DCMAKE_CXX_FLAGS="$flags" -DCMAKE_CUDA_HOST_COMPILER="$build_dir/host/clang++" \
    -DWARPFUZZ_FUZZING_ENGINE="$LIB_FUZZING_ENGINE"
}

# The machine that runs the fuzzers has a C library and no other of ours.
copy_libraries_of() {
  local library
  while IFS= read -r library; do
    case ${library##*/} in
      libc.so* | libm.so* | libdl.so* | librt.so* | libpthread.so* | libresolv.so* | ld-linux*) ;;
      *) install -D -m 644 -t "$OUT/lib" -- "$library" ;;
    esac
  done < <(ldd "$1" | sed -n 's/.* => \(\/.*\) (0x.*/\1/p')
}

# The fuzzers read case files as they are.
pack_seeds_of() {
  local archive=$OUT/$1_fuzzer_seed_corpus.zip
  rm -f -- "$archive"
  (cd -- "$source_dir/corpus" && find "$1".* -name '*.case' ! -path '*+*' | sort | zip -q -@ "$archive")
}

case ${1:-} in
  '') ;;
  -h | --help) usage && exit ;;
  *) stop "unknown argument $1" "$(usage)" ;;
esac
check_contract
mkdir -p -- "$OUT" "$WORK"
OUT=$(realpath -- "$OUT")

# nvcc refuses libc++, and the system's fmt and GMP are built for libstdc++.
flags=${CXXFLAGS//-stdlib=libc++/-stdlib=libstdc++}
# The build cannot see a change in the host compiler's script, so other flags get another folder.
build_dir=$(realpath -- "$WORK")/warpfuzz-$SANITIZER-$(cksum <<<"$CXX $flags" | cut -d ' ' -f 1)

write_host_compiler
configure
jobs=$(job_count)
ninja -C "$build_dir" -j "$jobs" fuzzers

for fuzzer in "$build_dir"/fuzz/*_fuzzer; do
  name=${fuzzer##*/}
  install -t "$OUT" -- "$fuzzer"
  copy_libraries_of "$fuzzer"
  pack_seeds_of "${name%_fuzzer}"
done
say "The fuzzers are in $OUT"
