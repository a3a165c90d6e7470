#!/usr/bin/env bash
# What ci/quickstart, ci/test and .ci/run call, and what they make of its status.
# shellcheck disable=SC2016  # The mocks expand their own variables.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"
complete_machine

# mock_warpfuzz STATUS_ON_CORRECT_KERNELS STATUS_ON_THE_DEFECT
mock_warpfuzz() { mock_at "$project/build/warpfuzz" "if [[ \$2 == *+* ]]; then exit $2; else exit $1; fi"; }

test_quickstart_shows_a_pass_then_a_defect() {
  mock_warpfuzz 0 1
  expect_status 0 "$project/ci/quickstart"
  expect_call "ninja -C $project/build -j 3 warpfuzz"
  expect_call "warpfuzz fuzz --time 20s --out $project/build/"
  expect_call "warpfuzz fuzz dense.*+index32 --no-corpus --stop-at-first --time 60s --out $project/build/"
  expect_output 'Try next'
}

test_quickstart_fails_on_any_other_outcome() {
  mock_warpfuzz 1 1
  expect_status 1 "$project/ci/quickstart"
  expect_output 'the correct kernels gave a finding'
  mock_warpfuzz 0 0
  expect_status 1 "$project/ci/quickstart"
  expect_output 'the planted defect was not found'
  mock_warpfuzz 0 139
  expect_status 2 "$project/ci/quickstart"
  expect_output 'exit status 139'
}

test_a_failed_build_runs_nothing() {
  mock_warpfuzz 0 1
  mock ninja 'exit 1'
  expect_status 2 "$project/ci/quickstart"
  expect_status 2 "$project/ci/test"
  expect_no_call 'warpfuzz fuzz'
  expect_no_call ctest
}

test_ctest_gets_the_arguments_and_gives_the_status() {
  mock ctest '[[ ${*: -1} == "two words" ]] && exit 8'
  expect_status 8 "$project/ci/test" -R 'two words'
  expect_call '--parallel 3'
}

test_slow_tests_run_only_when_asked_for() {
  expect_status 0 "$project/ci/test" --all
  expect_status 0 "$project/ci/test" -R package
  expect_no_call --label-exclude
  expect_no_call --all
  expect_status 0 "$project/ci/test"
  expect_call '--label-exclude slow'
  expect_output 'Leaving out the slow tests'
}

test_no_tests_is_a_failure() {
  use_real ctest
  put "$project/build/CTestTestfile.cmake"
  expect_status 8 "$project/ci/test"
  expect_output 'No tests were found'
}

test_ci_needs_lint_tests_and_fuzzers() {
  mock_at "$project/ci/fuzz-parsers"
  mock_at "$project/ci/lint"
  mock_at "$project/ci/test" 'echo "data: ${WARPFUZZ_TEST_DATA-none}"'
  expect_status 0 bash "$project/.ci/run"
  expect_output 'data: none'
  expect_call 'test --all'
  mkdir -p "$sandbox/shared/data"
  mock_at "$project/ci/lint" 'exit 1'
  expect_status 1 bash "$project/.ci/run"
  expect_output "data: $sandbox/shared/data"
  mock_at "$project/ci/lint"
  mock_at "$project/ci/test" 'exit 8'
  expect_status 1 bash "$project/.ci/run"
  mock_at "$project/ci/test"
  mock_at "$project/ci/fuzz-parsers" 'exit 1'
  expect_status 1 bash "$project/.ci/run"
}

"$1"
