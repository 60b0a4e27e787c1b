#!/usr/bin/env bash
# How long it takes to trace a NaN that is born at step 3,000 of a million cells, against one replay of the same trace.
# Usage: nan_benchmark.sh BUILD-FOLDER
set -euo pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export SAMPLE_PLATFORM=${SAMPLE_PLATFORM:-Portable} TIMEFORMAT=%R
"$build/bin/clreplay" record -o recorded.cltrace -- "$build/kernels/draining_basin" >/dev/null
for round in 1 2 3; do
  # Each file has a driver cache of its own. The first replay warms it, and the diagnosis finds none of its builds there.
  trace=$round.cltrace
  cp recorded.cltrace "$trace"
  "$build/bin/clreplay" "$trace" >/dev/null
  replay=$({ time "$build/bin/clreplay" "$trace" >/dev/null; } 2>&1)
  diagnosis=$({ time "$build/bin/clreplay" diagnose "$trace" --nan >report || true; } 2>&1)
  if ! grep -q 'launch 3000,' report || ! grep -q '^ *sqrt(2 \* 9.81f \* depth) .*nan$' report; then cat report && exit 1; fi
  awk -v replay="$replay" -v diagnosis="$diagnosis" \
    'BEGIN { printf "replay %.1f s, diagnosis %.1f s: %.1f times\n", replay, diagnosis, diagnosis / replay }'
done
