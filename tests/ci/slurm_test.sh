#!/usr/bin/env bash
# What ci/slurm asks of Slurm and of the program, with mocks for both. ci/slurm/prove runs the real ones.
# shellcheck disable=SC2016  # The mocks expand their own variables.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"

use_real date mktemp sleep
mock sbatch 'echo "$((40 + $(grep -c ^sbatch "$CALLS")));cluster"'
mock program 'exit "${PROGRAM_STATUS:-0}"'
mkdir -p folder out/corpus out/records/findings

submit() { "$project/ci/slurm/submit" "$@"; }
run_task() { SLURM_ARRAY_TASK_ID=7 SLURM_CPUS_PER_TASK=3 "$project/ci/slurm/fuzz.sbatch" program out folder 100 dense; }
run_merge() { "$project/ci/slurm/merge.sbatch" program out folder merged; }

test_merge_waits_for_the_array_however_it_ends() {
  expect_status 0 submit --tasks 9 --time 2h --sbatch --partition=night bin/program out dense
  expect_output '41 42'
  expect_call '--array=1-9 --time=130 --cpus-per-task=4 --partition=night'
  expect_call ' 7200 dense'
  expect_call '--dependency=afterany:41 --partition=night'
}

test_gpu_tasks_get_cards_and_the_merge_does_not() {
  expect_status 0 submit --gpus 2 bin/program out
  expect_call '--gres=gpu:2 --cpus-per-task=2'
  expect_call ' 3600 --backend gpu'
  [[ $(grep merge.sbatch "$CALLS") != *gpu* ]] || fail "the merge job asks for a GPU"
}

test_bad_usage_submits_nothing() {
  expect_status 2 submit --time soon bin/program out
  expect_status 2 submit --tasks 0 bin/program out
  expect_status 2 submit missing out
  expect_status 2 submit bin/program out --seed=1
  expect_output 'each task sets its own --seed'
  expect_no_call sbatch
}

test_a_requeued_task_gets_the_time_that_is_left() {
  put folder/task-7.seconds 60
  PROGRAM_STATUS=1 expect_status 0 run_task
  expect_call '--jobs 3 --time 40 dense'
}

test_merge_fails_for_a_task_that_could_not_work() {
  PROGRAM_STATUS=2 expect_status 2 run_task
  expect_status 2 run_merge
  expect_call 'report out --format html'
}

test_merge_fails_only_for_findings_of_its_own_array() {
  touch -d '2 hours ago' out/records/findings/old.json
  touch -d '1 hour ago' folder/submitted
  expect_status 0 run_merge
  touch out/records/findings/new.json
  expect_status 1 run_merge
}

"$1"
