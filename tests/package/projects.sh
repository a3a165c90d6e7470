# shellcheck shell=bash
# A scratch folder, checks of commands, and the projects that the docs describe.
set -euo pipefail

checkout=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(realpath "$(mktemp -d)")
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/my project"
cd "$scratch/my project"
export CMAKE_GENERATOR=Ninja CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-2}

fail() {
  printf 'FAILED: %s\n--- output\n%s\n' "$1" "${output:-}"
  exit 1
}

# need COMMAND...: skips the test on a machine that lacks one.
need() {
  local name
  for name in "$@"; do
    command -v "$name" >/dev/null || { echo "skipped: no $name" && exit 77; }
  done
}

# expect_status STATUS COMMAND...: keeps what it printed for expect_output.
expect_status() {
  local status=0
  output=$("${@:2}" 2>&1 </dev/null) || status=$?
  ((status == $1)) || fail "'${*:2}' exited with $status, not $1"
}

expect_output() { [[ $output == *"$1"* ]] || fail "the output lacks '$1'"; }
expect_no_output() { [[ $output != *"$1"* ]] || fail "the output has '$1'"; }

# build_project [CMAKE_OPTION...]
build_project() {
  expect_status 0 cmake -B build "$@"
  expect_status 0 cmake --build build
}

# code_block PAGE LANGUAGE [PATTERN]: the page's blocks of that language, or those that match.
code_block() {
  awk -v fence="\`\`\`$2" -v pattern="${3:-}" '
    !/^```/ { text = text $0 "\n"; next }
    opening == "" { opening = $0; text = ""; next }
    { if (opening == fence && (pattern == "" || index(text, pattern))) printf "%s", text; opening = "" }
  ' "$checkout/docs/$1"
}

write_tutorial_project() {
  mkdir src tests
  code_block tutorial.md cmake '# CMakeLists.txt' >CMakeLists.txt
  code_block tutorial.md cpp '// src/difference.hpp' >src/difference.hpp
  code_block tutorial.md cuda '// src/difference.cu' >src/difference.cu
  code_block tutorial.md cpp '// tests/properties.cpp' >tests/properties.cpp
}

# expect_tutorial_bug BINARY
expect_tutorial_bug() {
  expect_status 1 "$1" check --seed 1
  expect_output "$(code_block tutorial.md '')"
  expect_output $'n = 128\n'
}

apply_tutorial_fix() {
  local source old new
  source=$(<src/difference.cu)
  old=$(code_block tutorial.md diff | sed -n 's/^-//p')
  new=$(code_block tutorial.md diff | sed -n 's/^+//p')
  printf '%s\n' "${source/"$old"/"$new"}" >src/difference.cu
}
