#!/usr/bin/env bash
# Times a replay of 10,000 small launches here, and through ssh with a round trip of 20 ms. It then lets a connection
# fall silent, which has to end in exit status 2.
# Usage: remote_benchmark.sh BUILD-FOLDER
set -euo pipefail
build=$(realpath "$1")
through_ssh=(python3 -B "$(realpath "$(dirname "$0")")/private_sshd.py")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export SAMPLE_PLATFORM=${SAMPLE_PLATFORM:-Portable} CLREPLAY_REMOTE_PROGRAM=$build/bin/clreplay PATH=$build/bin:$PATH
clreplay record -o small.cltrace -- "$build/tests/test-programs" many_small_launches 10000 >/dev/null

# shellcheck disable=SC2016 # The inner shell expands it.
timed=(bash -c 'TIMEFORMAT=%R; { time clreplay small.cltrace --device "$0" >report; } 2>&1; grep -q ^identical report')
# The first round warms the driver's caches.
for round in 0 1 2 3; do
  here=$("${timed[@]}" cpu)
  there=$("${through_ssh[@]}" --round-trip 20 "${timed[@]}" ssh://127.0.0.1/cpu)
  ((round == 0)) || echo "here $here s, through ssh $there s"
done

status=0
# shellcheck disable=SC2016 # Likewise.
CLREPLAY_SSH='silent() { sh -c "$2" | { head -n 2; cat 3>&1 >/dev/null; }; }; silent' \
  clreplay small.cltrace --device ssh://silent/cpu || status=$?
((status == 2))
