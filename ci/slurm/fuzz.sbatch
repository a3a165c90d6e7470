#!/usr/bin/env bash
#SBATCH --job-name=warpfuzz
#SBATCH --ntasks=1
#SBATCH --requeue
#SBATCH --open-mode=append
# One task of the array that ci/slurm/submit makes. A requeued task resumes from OUT, for the time it has left.
# Arguments: PROGRAM OUT FOLDER SECONDS [FUZZ_ARGUMENT...], where FOLDER is the submission's own.
# At its end it writes FOLDER/task-N.status: the array's id, and then `finished` and 0 or 1, or else what went wrong.
set -euo pipefail

program=$1 out=$2 task=$3/task-$SLURM_ARRAY_TASK_ID planned=$4
shift 4

# What an earlier attempt left must not speak for this one.
rm -f -- "$task.status" "$task.json"

used=$(grep -Esx -m 1 '[1-9][0-9]*' -- "$task.seconds") || used=0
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
# SIGTERM is a normal end for a campaign, so only its summary tells whether it had all of its time.
if ((status > 1)); then
  outcome="exited with $status"
elif grep -Eqs '"interrupted": *false' -- "$task.json"; then
  outcome="finished $status"
else
  outcome="stopped early"
fi
echo "$SLURM_ARRAY_JOB_ID $outcome" >"$task.status"
# Findings are for the merge job to announce.
[[ $outcome == finished* ]] || exit 2
