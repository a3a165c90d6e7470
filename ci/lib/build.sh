# shellcheck shell=bash
# Takes a fresh checkout to a configured build folder, and builds in it.
# shellcheck source=ci/lib/jobs.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/jobs.sh"
# shellcheck source=ci/lib/packages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/packages.sh"

# cached NAME: the value in CMake's cache, or nothing.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build_dir/CMakeCache.txt" 2>/dev/null || true; }

# Prints why CMake's cache cannot serve this checkout, or nothing.
cache_fault() {
  local home folder generator compiler
  home=$(cached CMAKE_HOME_DIRECTORY) folder=$(cached CMAKE_CACHEFILE_DIR) generator=$(cached CMAKE_GENERATOR)
  if [[ -n $home && ! $home -ef $source_dir ]]; then
    echo "was configured for the sources in $home"
  elif [[ -n $folder && ! $folder -ef $build_dir ]]; then
    echo "was moved or copied from $folder"
  elif [[ -n $generator && $generator != Ninja ]]; then
    echo "was configured for $generator, not Ninja"
  else
    for compiler in "$(cached CMAKE_CXX_COMPILER)" "$(cached CMAKE_CUDA_COMPILER)"; do
      if [[ $compiler == /* && ! -x $compiler ]]; then
        echo "was configured with $compiler, which is gone"
        return
      fi
    done
  fi
}

check_build_folder() {
  local fault
  mkdir -p -- "$build_dir" || stop "cannot create $build_dir. Work in a copy of the project that you own."
  [[ -w $build_dir && (! -e $build_dir/CMakeFiles || -w $build_dir/CMakeFiles) ]] ||
    stop "you cannot write to $build_dir. If another user built there, take it over:" \
      "  $(quoted sudo chown -R "$(id -u)" "$build_dir")"
  fault=$(cache_fault)
  [[ -z $fault ]] ||
    stop "$build_dir $fault. Drop its configuration, then try again:" \
      "  $(quoted rm -rf "$build_dir/CMakeCache.txt" "$build_dir/CMakeFiles")"
}

has_nvcc() {
  [[ -n ${CUDACXX:-} || -x $(cached CMAKE_CUDA_COMPILER) ]] ||
    sh "$source_dir/cmake/locate-nvcc.sh" "$build_dir" >/dev/null
}

# set_up GROUP...: provides nvcc, and the packages of these groups.
set_up() {
  check_build_folder
  if has_nvcc; then
    install_missing "$@"
  else
    install_missing fetch "$@"
    say "Found no nvcc of CUDA 12 or later"
    "$source_dir/ci/fetch-nvcc"
  fi
}

# alone COMMAND...: two builds in one folder would spoil each other's files, so they take turns.
alone() { flock --close "$build_dir" "$@"; }

# configure [CMAKE_OPTION...]
configure() {
  say "Configuring $build_dir"
  (cd -- "$source_dir" && alone cmake --preset default "$@") || stop "CMake could not configure the build."
}

# build NINJA_ARGUMENT...
build() {
  local jobs
  jobs=$(job_count) || exit
  say "Building, $jobs at a time"
  alone ninja -C "$build_dir" -j "$jobs" "$@"
}
