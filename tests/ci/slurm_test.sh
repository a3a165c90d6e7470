#!/usr/bin/env bash
# What ci/slurm asks of Slurm and of the program, with mocks for both. ci/slurm/prove runs the real ones.
# shellcheck disable=SC2016  # The mocks expand their own variables.
# shellcheck source=tests/ci/sandbox.sh
source "$(dirname -- "$0")/sandbox.sh"

use_real date mktemp sleep
mock sbatch 'echo "$((40 + $(grep -c ^sbatch "$CALLS")));cluster"'
# It writes the file that each command is asked for. STATUS_OF_COMMAND sets how that command exits.
mock program 'command=$1 status=STATUS_OF_${1^^}' \
  'while (($# > 1)) && [[ $1 != --json && $1 != -o ]]; do shift; done' \
  '(($# < 2)) || [[ $command == "${SILENT:-}" ]] || echo "{\"interrupted\": ${INTERRUPTED:-false}}" >"$2"' \
  'exit "${!status:-0}"'
mkdir -p folder out/corpus out/records/findings
put folder/array '41 3'
touch -d '1 hour ago' folder/submitted

submit() { "$project/ci/slurm/submit" "$@"; }
run_merge() { "$project/ci/slurm/merge.sbatch" program out folder merged; }

# run_task NUMBER [ARRAY]
run_task() {
  SLURM_ARRAY_JOB_ID=${2:-41} SLURM_ARRAY_TASK_ID=$1 SLURM_CPUS_PER_TASK=3 \
    "$project/ci/slurm/fuzz.sbatch" program out folder 100 dense
}

finish_tasks() {
  local task
  for task in 1 2 3; do expect_status 0 run_task "$task"; done
}

# The merge must fail for task 2 alone, and still do its work.
expect_task_2_named() {
  : >"$CALLS"
  expect_status 2 run_merge
  expect_output "error: task 2 $1"
  [[ $output != *'task '[13]* ]] || fail "another task is named"
  expect_call 'corpus merge out/corpus --corpus merged'
  [[ -s folder/report.html ]] || fail "there is no report"
}

test_merge_waits_for_the_array_however_it_ends() {
  expect_status 0 submit --tasks 9 --time 2h --sbatch --partition=night bin/program out dense
  expect_output '41 42'
  expect_call '--array=1-9 --time=130 --cpus-per-task=4 --partition=night'
  expect_call ' 7200 dense'
  expect_call '--dependency=afterany:41 --partition=night'
  [[ $(cat out/slurm/*/array) == '41 9' ]] || fail "the array is not recorded"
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
  expect_status 2 submit --sbatch --array=1-99 bin/program out
  expect_status 2 submit --sbatch --dependency=afterok:7 bin/program out
  expect_output '--sbatch cannot take --dependency'
  expect_no_call sbatch
}

test_a_refused_array_is_an_error() {
  mock sbatch 'exit 1'
  expect_status 2 submit bin/program out
  expect_no_call merge.sbatch
}

test_a_requeued_task_gets_the_time_that_is_left() {
  put folder/task-7.seconds 60
  STATUS_OF_FUZZ=1 expect_status 0 run_task 7
  expect_call '--jobs 3 --time 40 dense'
  put folder/task-7.seconds '6 x'
  expect_status 0 run_task 7
  expect_call '--jobs 3 --time 100 dense'
}

test_merge_fails_for_a_task_that_could_not_work() {
  local code
  finish_tasks
  for code in 2 127 137; do
    STATUS_OF_FUZZ=$code expect_status 2 run_task 2
    expect_task_2_named "exited with $code"
  done
}

test_merge_fails_for_a_task_that_was_stopped_early() {
  finish_tasks
  SILENT=fuzz expect_status 2 run_task 2
  expect_task_2_named 'stopped early'
  INTERRUPTED=true expect_status 2 run_task 2
  expect_task_2_named 'stopped early'
}

test_merge_passes_once_a_requeued_task_has_finished() {
  INTERRUPTED=true expect_status 2 run_task 2
  finish_tasks
  expect_status 0 run_merge
}

test_merge_fails_for_a_task_that_was_killed_after_an_earlier_attempt() {
  finish_tasks
  mv bin/program working
  mock program 'kill -KILL "$PPID"'
  expect_status 137 run_task 2
  mv working bin/program
  expect_task_2_named 'left no status'
}

test_merge_names_each_task_that_never_started() {
  local task
  expect_status 2 run_merge
  for task in 1 2 3; do expect_output "task $task left no status"; done
}

test_merge_trusts_no_empty_garbled_or_foreign_status() {
  local text
  finish_tasks
  : >folder/task-2.status
  expect_task_2_named 'left no status'
  for text in 0 41 '41 finished' '41 finished 2' $'41 finished 0\nmore'; do
    put folder/task-2.status "$text"
    expect_task_2_named 'has a status that is garbled'
  done
  expect_status 0 run_task 2 40
  expect_task_2_named 'has a status that is garbled or not of the array 41'
}

test_merge_fails_without_the_record_of_its_submission() {
  local file
  finish_tasks
  for file in folder/array folder/submitted; do
    mv "$file" aside
    expect_status 2 run_merge
    expect_output 'lacks the record of its submission'
    mv aside "$file"
  done
}

test_merge_fails_for_a_step_of_its_own() {
  finish_tasks
  STATUS_OF_CORPUS=137 expect_status 2 run_merge
  expect_output "'corpus merge' exited with 137"
  STATUS_OF_REPORT=1 expect_status 2 run_merge
  STATUS_OF_STATUS=2 expect_status 2 run_merge
  SILENT=report expect_status 2 run_merge
  expect_output "'report' did not write folder/report.html"
}

test_merge_fails_only_for_findings_of_its_own_array() {
  finish_tasks
  touch -d '2 hours ago' out/records/findings/old.json
  expect_status 0 run_merge
  touch out/records/findings/new.json
  expect_status 1 run_merge
  rm folder/task-2.status
  expect_status 2 run_merge
}

test_merge_fails_for_a_finding_whose_record_is_gone() {
  finish_tasks
  STATUS_OF_FUZZ=1 expect_status 0 run_task 2
  expect_status 1 run_merge
}

"$1"
