#!/usr/bin/env bash
# Records a sample, and replays it cut at every length and with a bit flipped in every byte. A flip has to be refused. A
# cut has to be refused, or be called cut short with no difference, and yield no fewer commands than a shorter one.
# Usage: damage.sh BUILD-FOLDER
set -euo pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OCL_ICD_VENDORS=pocl.icd XDG_CACHE_HOME=$work/cache POCL_CACHE_DIR=$work/cache CLREPLAY_SANDBOX_WRITE=$work/cache PATH=$build/bin:$PATH
mkdir "$work/cache"
cd "$work"
clreplay record -o whole.cltrace -- "$build/tests/test-programs" write_launch_read >/dev/null
size=$(wc -c <whole.cltrace)
mapfile -t bytes < <(od -An -v -tu1 -w1 whole.cltrace)

declare -A seen
failed=0
# Leaves the exit status in $status, and all that was printed in $said.
try() {
  status=0
  said=$(timeout 60 clreplay "$1" bad.cltrace "${@:2}" 2>&1) || status=$?
}
fail() {
  failed=$((failed + 1))
  echo "$1: exit status $status: $said"
}
tally() { seen[$1]=$((${seen[$1]:-0} + 1)); }

commands=0
for ((length = 0; length < size; length++)); do
  head -c "$length" whole.cltrace >bad.cltrace
  try replay
  if ((status == 2)) && ((commands == 0)) && [[ $said =~ is\ empty|inside\ its\ header ]]; then
    tally "cut: refused"
    continue
  elif ((status == 0)) && [[ $said =~ ^(identical|unverified) ]] && verdict=${BASH_REMATCH[1]} &&
    [[ $said =~ cut\ short:\ whatever\ followed\ command\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= commands)); then
    commands=${BASH_REMATCH[1]}
    tally "cut: $verdict, and called cut short"
  else
    fail "cut at $length"
  fi
done

for ((at = 0; at < size; at++)); do
  cp whole.cltrace bad.cltrace
  printf '%b' "\\$(printf %03o $((bytes[at] ^ 1 << at % 8)))" | dd of=bad.cltrace bs=1 seek="$at" conv=notrunc status=none
  for command in replay info dump; do
    try "$command"
    if ((status == 2)) && [[ $said =~ damaged\ at\ byte|not\ a\ clreplay\ trace|newer\ clreplay ]]; then
      tally "flip: refused by $command"
    else
      fail "$command, with a flip in byte $at"
    fi
  done
done

for outcome in "${!seen[@]}"; do echo "$outcome: ${seen[$outcome]}"; done | sort
echo "$size bytes, $failed failures"
((failed == 0))
