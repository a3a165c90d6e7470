#!/usr/bin/env bash
# Which files ci/lint hands to which tool, in a tree without git.
# shellcheck disable=SC2016  # The mocks expand their own variables.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"
complete_machine

for tool in clang-format-19 clang-tidy-19 shellcheck; do mock "$tool"; done
mock ninja '[[ $3 != -t ]] || printf "%s:\n  outputs:\n    x.dir/%s.o\n" "$5" "${5##*/}"'
put "$project/src/inner.hpp"
put "$project/src/outer.hpp" '#include "inner.hpp"'
put "$project/src/user.cpp" '#include "src/outer.hpp"'
put "$project/tests/a test.cpp"
put "$project/kernels/sum.cu"
put "$project/tools/tool" '#!/bin/sh -e'
put "$project/build/generated.cpp"

test_every_file_meets_its_tools() {
  expect_status 0 "$project/ci/lint"
  expect_call -DWARPFUZZ_WERROR=ON
  expect_call x.dir/sum.cu.o
  expect_call tools/tool
  expect_output 'ok   tests/a test.cpp'
  expect_no_call generated.cpp
  ! grep -q '^clang-tidy.*sum.cu' "$CALLS" || fail "clang-tidy was given CUDA"
}

test_a_header_brings_in_the_sources_that_include_it() {
  cd "$project/src" || exit
  expect_status 0 ../ci/lint inner.hpp
  expect_output 'ok   src/user.cpp'
  expect_no_call 'a test.cpp'
  expect_no_call shellcheck
}

test_each_tool_can_fail_it() {
  local tool
  for tool in clang-format-19 clang-tidy-19 shellcheck; do
    mock "$tool" 'exit 1'
    expect_status 1 "$project/ci/lint"
    expect_output "failed: ${tool%-19}"
    mock "$tool"
  done
  echo '[[ $3 == -t ]]' >>"$sandbox/bin/ninja"
  expect_status 1 "$project/ci/lint"
  expect_output 'failed: compiler warnings'
}

# compiled FILE FLAGS [FILE FLAGS]...: writes the build's list of commands.
compiled() {
  local entry='{\n  "directory": "/",\n  "command": "c++ %s -o x.o -c \\"%s\\"",\n  "file": "%s"\n}' separator='['
  while (($# > 0)); do
    printf "%s\n$entry" "$separator" "$2" "$project/$1" "$project/$1"
    separator=,
    shift 2
  done >"$project/build/compile_commands.json"
  echo ']' >>"$project/build/compile_commands.json"
}

test_only_sources_of_one_folder_and_command_are_tidied_together() {
  local name
  for name in src/{a,b,flagged,twice} tests/far; do put "$project/$name.cpp" "${name#*/}"; done
  compiled src/a.cpp -O2 src/b.cpp -O2 src/flagged.cpp -DX src/twice.cpp -DX src/twice.cpp -O2 tests/far.cpp -O2
  mock clang-tidy-19 'echo "read" $(cat "${@: -1}") "alone" >>"$CALLS"'
  expect_status 0 "$project/ci/lint"
  for name in 'a b' flagged twice far; do expect_call "read $name alone"; done
}

test_a_batch_blames_the_right_source_and_forgives_a_clash_of_names() {
  local name=clang-tidy-22
  PATH=$real_path command -v "$name" >/dev/null || name=clang-tidy-19
  use_real "$name"
  [[ $name == clang-tidy-19 ]] || mv "$sandbox/bin/$name" "$sandbox/bin/clang-tidy-19"
  cp "$original/.clang-tidy" "$project"
  put "$project/src/a.cpp" '#include "inner.hpp"' 'static int count() { return COUNT; }'
  put "$project/src/b.cpp" 'static int count() { return COUNT; }'
  put "$project/src/c.cpp" 'int third() { return COUNT; }'
  put "$project/src/d.cpp" 'int fourth() { return COUNT; }'
  compiled src/a.cpp -DCOUNT=1 src/b.cpp -DCOUNT=1 src/c.cpp -DCOUNT=1 src/d.cpp -DCOUNT=1
  expect_status 0 "$project/ci/lint" "$project"/src/{a,b,c,d}.cpp
  put "$project/src/d.cpp" 'namespace other { int unused(); }' 'using other::unused;'
  expect_status 1 "$project/ci/lint" "$project"/src/{a,c,d}.cpp
  expect_output 'ok   src/c.cpp'
  expect_output "src/d.cpp:2:14: error: using decl 'unused' is unused"
  put "$project/src/inner.hpp" 'int BadName();'
  expect_status 1 "$project/ci/lint" "$project"/src/{a,c}.cpp
  expect_output "src/inner.hpp:1:5: error: invalid case style"
}

test_workflows_meet_actionlint_where_it_is_installed() {
  put "$project/.github/workflows/check.yml"
  expect_status 0 "$project/ci/lint"
  expect_output 'actionlint is not installed'
  mock_at "$project/build/tools/bin/actionlint" 'exit 1'
  expect_status 1 "$project/ci/lint"
  expect_call 'actionlint .github/workflows/check.yml'
  expect_output 'failed: actionlint'
}

test_an_empty_build_does_not_pass() {
  mock ninja
  expect_status 2 "$project/ci/lint"
  expect_output "knows none of the project's sources"
}

test_python_meets_ruff_and_its_source_meets_mypy() {
  local tool
  put "$project/tools/plot" '#!/usr/bin/env python3'
  put "$project/src/python/draws.py"
  for tool in python ruff mypy; do put "$project/build/python/bin/$tool" '#!/bin/sh' "echo $tool has \"\$*\""; done
  chmod +x "$project"/build/python/bin/*
  expect_status 0 "$project/ci/lint" "$project/tools/plot"
  expect_output 'ruff has check --quiet --no-cache -- tools/plot'
  put "$project/build/python/bin/mypy" '#!/bin/sh' 'exit 1'
  expect_status 0 "$project/ci/lint" "$project/tools/plot"
  expect_status 1 "$project/ci/lint"
  expect_output 'failed: ruff and mypy'
}

test_a_missing_file_is_an_error() {
  expect_status 2 "$project/ci/lint" absent.cpp
  expect_output 'absent.cpp is not a file'
}

"$1"
