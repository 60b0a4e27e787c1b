#!/usr/bin/env bash
#SBATCH --job-name=clreplay
#
# Checks an archive as a Slurm job array, with one shard for each task:
#
#   sbatch --wait --array=1-8 check.sbatch RESULTS PATH... [OPTIONS OF clreplay check]
#   clreplay merge RESULTS/*.json --junit results.xml
#
# RESULTS is a folder that the nodes share. CLREPLAY names the program if it is not on the nodes' PATH. To run some
# shards again, say how many there are in all: CLREPLAY_SHARDS=8 sbatch --array=3,5 check.sbatch ...
set -euo pipefail

refuse() {
  echo "check.sbatch: $1" >&2
  exit 2
}

(($# >= 2)) || refuse "usage: sbatch --array=1-N check.sbatch RESULTS PATH... [OPTION...]"
[[ -n ${SLURM_ARRAY_TASK_ID:-} ]] || refuse "this is a job array: submit it with sbatch --array=1-N"
if [[ -z ${CLREPLAY_SHARDS:-} && ${SLURM_ARRAY_TASK_MIN:-}-${SLURM_ARRAY_TASK_MAX:-} != "1-${SLURM_ARRAY_TASK_COUNT:-}" ]]; then
  refuse "the array has to be 1-N, unless CLREPLAY_SHARDS gives the number of shards"
fi
results=$1
shift
options=(--json --shard "$SLURM_ARRAY_TASK_ID/${CLREPLAY_SHARDS:-$SLURM_ARRAY_TASK_COUNT}")
[[ " $* " == *" --jobs"[\ =]* ]] || options+=(--jobs "${SLURM_CPUS_PER_TASK:-1}")

# The job's number is in the name, so an earlier run's report is never replaced, and merging says that it is there.
mkdir -p "$results"
report=$results/job-$SLURM_ARRAY_JOB_ID-shard-$SLURM_ARRAY_TASK_ID.json
trap 'rm -f "$report.part"' EXIT
status=0
"${CLREPLAY:-clreplay}" check "${options[@]}" "$@" >"$report.part" || status=$?
# A task that could not do its job leaves no report, and merging names its shard as missing.
if ((status <= 1)); then mv "$report.part" "$report"; fi
exit "$status"
