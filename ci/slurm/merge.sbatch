#!/usr/bin/env bash
#SBATCH --job-name=warpfuzz-merge
#SBATCH --ntasks=1
#SBATCH --time=120
#SBATCH --requeue
#SBATCH --open-mode=append
# The job that ci/slurm/submit runs after the array, however its tasks ended. Every step can be done again.
# Arguments: PROGRAM OUT FOLDER MERGED, where FOLDER is the submission's own.
# Exits with 2 if a task or a step could not do its job, else with 1 if a task had a finding, else with 0.
set -euo pipefail

program=$1 out=$2 folder=$3 merged=$4
status=0

step() {
  local code=0
  "$program" "$@" || code=$?
  ((code < 2)) || status=2
}

# A case that fails is left out of the merge; it is among the findings anyway.
if [[ -d $out/corpus ]]; then
  step corpus merge "$out/corpus" --corpus "$merged" --out "$out"
  step corpus prune --corpus "$merged" --out "$out"
fi
for format in html:html markdown:md json:json; do
  step report "$out" --format "${format%:*}" -o "$folder/report.${format#*:}"
done
step status "$out" --json "$folder/status.json"

if grep -qsx 2 -- "$folder"/task-*.status; then
  echo "error: a task could not do all of its job; see the logs in $folder" >&2
  status=2
fi
# Each finding is recorded as it comes, so this also sees those of a task that was killed.
if ((status == 0)) && [[ -n $(find "$out/records/findings" -name '*.json' -newer "$folder/submitted" 2>/dev/null) ]]; then
  status=1
fi
echo "==> Exit status $status; the reports are in $folder"
exit "$status"
