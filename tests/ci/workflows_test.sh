#!/usr/bin/env bash
# What actionlint cannot know about the GitHub workflows.
# shellcheck disable=SC2016  # The mocks and awk expand their own variables.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"

use_real awk
workflows=$original/.github/workflows

# steps_of FILE...: prints each step on one line.
steps_of() {
  awk '!/^       / && step { print step; step = "" } /^      - / || step { step = step $0 } END { if (step) print step }' "$@"
}

# script_of FILE STEP_NAME
script_of() {
  awk -v start="      - name: $2" '!/^       / { inside = $0 == start } inside && /^          /' "$1"
}

test_clusterfuzzlite_can_read_its_project_file() {
  local steps version
  mapfile -t steps < <(steps_of "$workflows/clusterfuzzlite.yml")
  [[ ${steps[0]} == *'uses: actions/checkout@'* ]] || fail "the first step is no checkout"
  [[ ${steps[0]} != *' path:'* && ${steps[0]} != *' if:'* ]] || fail "the checkout may not be in the workspace's root"
  [[ ${steps[1]} == */build_fuzzers@* ]] || fail "the build does not follow the checkout"
  version=$(sed -n 's/^base_os_version: //p' "$original/.clusterfuzzlite/project.yaml")
  expect_status 0 grep -x "FROM .*/base-builder:$version" "$original/.clusterfuzzlite/Dockerfile"
}

test_only_code_scanning_may_fail_unnoticed() {
  local step
  while IFS= read -r step; do
    [[ $step != *continue-on-error* || $step == */upload-sarif@* ]] || fail "this may fail unnoticed: $step"
    [[ $step != */upload-artifact@* || $step == *'if-no-files-found: error'* || $step == *'failure()'* ]] ||
      fail "this passes with nothing to upload: $step"
  done < <(steps_of "$workflows"/*.yml)
}

test_a_night_fails_if_pruning_cannot_do_its_job() {
  script_of "$workflows/nightly.yml" 'Prune the corpus' >prune.sh
  mock_at build/warpfuzz 'exit "$STATUS"'
  STATUS=1 expect_status 0 bash -e prune.sh
  expect_call 'warpfuzz corpus prune --corpus nightly/corpus'
  STATUS=2 expect_status 1 bash -e prune.sh
}

"$1"
