#!/usr/bin/env bash
#SBATCH --job-name=warpfuzz
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
# One task of the array that ci/slurm/submit makes. A requeued task resumes from OUT, for the time it has left.
# Arguments: PROGRAM OUT FOLDER SECONDS [FUZZ_ARGUMENT...], where FOLDER is the submission's own.
set -euo pipefail

program=$1 out=$2 task=$3/task-$SLURM_ARRAY_TASK_ID planned=$4
shift 4

used=0
[[ ! -f $task.seconds ]] || used=$(<"$task.seconds")
echo "==> Attempt $((${SLURM_RESTART_COUNT:-0} + 1)) on $HOSTNAME, with $used of $planned seconds used"

# A task may be killed without warning, so it notes its time as it goes. A full disk is no reason to stop.
note_time() { { echo $((used + SECONDS)) >"$task.draft" && mv -f -- "$task.draft" "$task.seconds"; } || true; }

"$program" fuzz --out "$out" --json "$task.json" --jobs "${SLURM_CPUS_PER_TASK:-1}" \
  --time $((planned > used ? planned - used : 1)) "$@" &
campaign=$!
trap 'kill -TERM "$campaign" 2>/dev/null || true' TERM
while kill -0 "$campaign" 2>/dev/null; do
  sleep 1 || true
  note_time
done

status=0
wait "$campaign" || status=$?
echo "$status" >"$task.status"
# Findings are for the merge job to announce.
exit $((status == 1 ? 0 : status))
