#!/usr/bin/env bash
# Records eight busy threads, and replays the trace. The results have to be identical, and the recorded process may grow
# by no more than 16 MiB after the first fifth of its time.
# Usage: soak.sh BUILD-FOLDER [SECONDS]
set -euo pipefail
build=$(realpath "$1")
seconds=${2:-600}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OCL_ICD_VENDORS=pocl.icd XDG_CACHE_HOME=$work/cache POCL_CACHE_DIR=$work/cache CLREPLAY_SANDBOX_WRITE=$work/cache
mkdir "$work/cache"
cd "$work"
"$build/tests/test-programs" busy_threads 8 1

OPENCL_LAYERS=$build/lib/libclrecord.so CLRECORD_FILE=t.cltrace "$build/tests/test-programs" busy_threads 8 "$seconds" &
resident=()
for _ in {1..9}; do
  sleep $((seconds / 10))
  resident+=("$(awk '/^VmRSS/ { print int($2 / 1024) }' /proc/$!/status)")
done
wait $!
echo "MiB resident while recording, at each tenth of $seconds s: ${resident[*]}"
"$build/bin/clreplay" info t.cltrace | head -n 8
env time -f "The replay took %e s, in processes of at most %M KiB." "$build/bin/clreplay" t.cltrace --exact --json >report
grep -A 4 -E '^  "(verdict|readbacks)"' report | grep -E '"(verdict|compared|different|unverified)"'
grep -q '"verdict": "identical"' report
grep -q '"unverified": 0' report
for each in "${resident[@]:1}"; do ((each <= resident[1] + 16)); done
