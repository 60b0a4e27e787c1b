#!/usr/bin/env bash
# How long a diagnosis takes to find one bad launch among 65,536, against one replay of the same trace.
# Usage: locate_benchmark.sh BUILD-FOLDER [DIAGNOSE-OPTION...]
set -euo pipefail
build=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export SAMPLE_PLATFORM=Portable FAULT_PLATFORM=Portable FAULT_MISCOMPILE='0xffffffffu=>50000u' TIMEFORMAT=%R
"$build/bin/clreplay" record -o recorded.cltrace -- "$build/kernels/long_search" >/dev/null
for round in 1 2 3 4 5; do
  # Each file has a driver cache of its own. The first replay warms it, and the diagnosis finds none of its builds there.
  trace=$round.cltrace
  cp recorded.cltrace "$trace"
  "$build/bin/clreplay" "$trace" >/dev/null
  replay=$({ time "$build/bin/clreplay" "$trace" >/dev/null; } 2>&1)
  OPENCL_LAYERS=$build/tests/libfault_layer.so /usr/bin/time -o cost -f '%e %M' "$build/bin/clreplay" diagnose "$trace" "$@" >report || true
  grep -q 'launch 50001,' report || { cat report && exit 1; }
  tail -n 1 cost | awk -v replay="$replay" \
    '{ printf "replay %.1f s, diagnosis %.1f s: %.1f times; largest process %.0f MiB\n", replay, $1, $1 / replay, $2 / 1024 }'
done
