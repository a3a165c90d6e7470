# shellcheck shell=bash source=ci/lib/common.sh
# The system packages that the project needs, and their installation.
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

# A row is a group, a package, and a command that succeeds if the machine has what the package gives.
package_table() {
  cat <<TABLE
build g++                has_command g++
build cmake              has_command cmake
build ninja-build        has_command ninja
build pkg-config         has_command pkg-config
build libfmt-dev         has_header fmt/core.h
build nlohmann-json3-dev has_header nlohmann/json.hpp
build libcli11-dev       has_header CLI/CLI.hpp
build librapidcheck-dev  has_header rapidcheck.h
build libeigen3-dev      has_header eigen3/Eigen/Core
build libgmp-dev         has_header gmpxx.h
build libzstd-dev        has_header zstd.h
build liblz4-dev         has_header lz4.h
build libarchive-dev     has_header archive.h
build libdw-dev          has_header elfutils/libdwfl.h
build libelf-dev         has_header gelf.h
build libgtest-dev       has_header gtest/gtest.h
build libgmock-dev       has_header gmock/gmock.h
build $(libfuzzer_package) has_libfuzzer
fetch python3-pip        has_pip
python python3-venv      has_venv
python python3-dev       has_python_headers
lint  clang-format-19    has_command clang-format-19
lint  $(clang_tidy_name) has_command $(clang_tidy_name)
lint  shellcheck         has_command shellcheck
tools cmark-gfm          has_command cmark-gfm
tools lcov               has_command genhtml
tools libxml2-utils      has_command xmllint
tools chromium           has_chromium_or_cannot
tools git                has_command git
tools make               has_command make
tools file               has_command file
tools dpkg-dev           has_command dpkg-shlibdeps
tools ocl-icd-opencl-dev has_header CL/cl.h
clang clang-19           has_command clang++-19
clang libclang-rt-19-dev has_sanitizers_of_clang
slurm slurmctld          has_command slurmctld
slurm slurmd             has_command slurmd
slurm slurm-client       has_command sbatch
slurm munge              has_command munged
slurm iproute2           has_command ss
TABLE
}

has_command() { command -v -- "$1" >/dev/null; }

# Ubuntu has Chromium only as a snap, so there its test skips.
has_chromium_or_cannot() { has_command chromium || os_release_has '^ID(_LIKE)?=.*ubuntu'; }

has_pip() { python3 -m pip --version >/dev/null 2>&1; }

has_venv() { python3 -c 'import ensurepip' 2>/dev/null; }

# Triton and PyTorch's extensions compile against them.
has_python_headers() { [[ -e $(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h ]]; }

has_header() {
  local prefix prefixes
  IFS=: read -r -a prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}" "$system_root/usr/local" "$system_root/usr"; do
    if [[ -e $prefix/include/$1 ]]; then return 0; fi
  done
  return 1
}

has_libfuzzer() {
  local archive
  for archive in "$system_root"/usr/lib/{llvm-*/lib/,}clang/*/lib/*/libclang_rt.fuzzer_no_main*.a; do
    if [[ -e $archive ]]; then return 0; fi
  done
  return 1
}

has_sanitizers_of_clang() { compgen -G "$system_root/usr/lib/llvm-19/lib/clang/*/lib/*/libclang_rt.asan*" >/dev/null; }

os_release_has() { grep -Eqs "$1" "$system_root/etc/os-release"; }

# Ubuntu 22.04 dates from before Clang's runtimes had a package of their own.
libfuzzer_package() {
  if os_release_has '_CODENAME="?jammy'; then echo libclang-common-14-dev; else echo libclang-rt-dev; fi
}

# Version 22 skips system headers, which makes it three times as fast. Not every system has it.
clang_tidy_name() {
  if os_release_has '_CODENAME="?bookworm'; then echo clang-tidy-22; else echo clang-tidy-19; fi
}

# missing_packages GROUP...: prints one a line.
missing_packages() {
  local row
  while read -r -a row; do
    if [[ " $* " == *" ${row[0]} "* ]] && ! "${row[@]:2}" </dev/null; then echo "${row[1]}"; fi
  done < <(package_table)
}

# apt_install PACKAGE...: never asks a question, so it needs no terminal.
apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=120)
  local sudo='' by_hand
  if has_command sudo; then sudo='sudo '; fi
  by_hand="${sudo}apt-get update && ${sudo}apt-get install -y --no-install-recommends $*"
  if (($(id -u) != 0)); then
    sudo -n true 2>/dev/null ||
      stop "packages are missing, and installing them needs root. Run this, then try again:" "  $by_hand"
    apt=(sudo -n "${apt[@]}")
  fi
  say "Installing with apt-get: $*"
  # One broken source fails the update, though the others may have all that is needed.
  "${apt[@]}" update </dev/null || say "apt-get update failed; trying the package lists at hand"
  "${apt[@]}" install -y --no-install-recommends "$@" </dev/null ||
    stop "apt-get could not install the missing packages. Mend the cause above, then run:" "  $by_hand"
}

# install_missing GROUP...: on a system without apt, only names what seems to be missing.
install_missing() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  if ! os_release_has '^ID(_LIKE)?=.*(debian|ubuntu)'; then
    say "This is not Debian or Ubuntu. If the build fails, install your system's equivalents of: ${missing[*]}"
    return 0
  fi
  apt_install "${missing[@]}"
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} == 0)) ||
    stop "apt-get succeeded, but the files of these packages are not to be found: ${missing[*]}" \
      "Check PATH, or reinstall them."
}

# Prints its path, or fails.
find_actionlint() { PATH=$PATH:$build_dir/tools/bin command -v actionlint; }

# Debian has no package of it, so it comes from conda-forge, on a machine that has micromamba.
install_actionlint() {
  if find_actionlint >/dev/null || ! has_command micromamba; then return 0; fi
  say "Installing actionlint from conda-forge into $build_dir/tools"
  micromamba create -y -q -p "$build_dir/tools" --override-channels -c conda-forge actionlint </dev/null
}
