#!/usr/bin/env bash
#SBATCH --job-name=warpfuzz-merge
#SBATCH --ntasks=1
#SBATCH --time=120
#SBATCH --requeue
#SBATCH --open-mode=append
# The job that ci/slurm/submit runs after the array, however its tasks ended. Every step can be done again.
# Arguments: PROGRAM OUT FOLDER MERGED, where FOLDER is the submission's own.
# Exits with 2 unless every task and every step did its job, else with 1 if there was a finding, else with 0.
set -Eeuo pipefail
# The shell's own status for a failed command, 1, would pass for a finding.
trap 'exit 2' ERR

(($# == 4)) || { echo "error: the arguments are PROGRAM OUT FOLDER MERGED" >&2 && exit 2; }
program=$1 out=$2 folder=$3 merged=$4
status=0

complain() {
  echo "error: $1" >&2
  status=2
}

note_finding() { ((status == 2)) || status=1; }

# corpus_step ARGUMENT...: a case that fails is left out of the merge, and is among the findings anyway.
corpus_step() {
  local code=0
  "$program" corpus "$@" --corpus "$merged" --out "$out" || code=$?
  ((code < 2)) || complain "'corpus $1' exited with $code"
}

# write FILE ARGUMENT...: the file's path becomes the program's last argument.
write() {
  local file=$folder/$1
  rm -f -- "$file"
  if ! "$program" "${@:2}" "$file" || [[ ! -s $file ]]; then complain "'$2' did not write $file"; fi
}

# check_task ARRAY NUMBER: only a task's own word that it finished counts, since a killed one says nothing.
check_task() {
  local said task="task $2" log="see $folder/task-$2.log"
  said=$(cat -- "$folder/task-$2.status" 2>/dev/null) || true
  case $said in
    "$1 finished 0") ;;
    "$1 finished 1") note_finding ;;
    "$1 stopped early" | "$1 exited with "[0-9]*) complain "$task ${said#* }; $log" ;;
    '') complain "$task left no status, so it was killed or never started; $log" ;;
    *) complain "$task has a status that is garbled or not of the array $1; $log" ;;
  esac
}

check_tasks() {
  local record array tasks task
  record=$(cat -- "$folder/array" 2>/dev/null) || true
  if [[ ! $record =~ ^([0-9]+)\ ([1-9][0-9]*)$ || ! -f $folder/submitted ]]; then
    complain "$folder lacks the record of its submission, so no task can be checked"
    return
  fi
  array=${BASH_REMATCH[1]} tasks=${BASH_REMATCH[2]}
  for ((task = 1; task <= tasks; ++task)); do check_task "$array" "$task"; done
}

# Each finding is recorded as it comes, so this also sees those of the merge and of a task's earlier attempts.
check_findings() {
  local found
  [[ -e $out/records/findings ]] || return 0
  found=$(find "$out/records/findings" -name '*.json' -newer "$folder/submitted") ||
    complain "the findings in $out/records cannot be listed"
  [[ -z $found ]] || note_finding
}

if [[ -d $out/corpus ]]; then
  corpus_step merge "$out/corpus"
  corpus_step prune
else
  echo "==> No task saved a case, so there is nothing to merge"
fi
for format in html:html markdown:md json:json; do
  write "report.${format#*:}" report "$out" --format "${format%:*}" -o
done
write status.json status "$out" --json

check_tasks
check_findings
echo "==> Exit status $status; the reports are in $folder"
exit "$status"
