#!/usr/bin/env bash
# Opens windows at seeded launches of random call sequences, and then moves much data through a flight recording. The
# programs have to print what they print unrecorded, and each trace has to replay identically.
# Usage: excerpts.sh BUILD-FOLDER [WINDOWS [GIB]]
set -euo pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OCL_ICD_VENDORS=pocl.icd XDG_CACHE_HOME=$work/cache POCL_CACHE_DIR=$work/cache CLREPLAY_SANDBOX_WRITE=$work/cache
export PATH=$build/bin:$build/tests:$PATH
mkdir "$work/cache"
cd "$work"

field() { sed -n "s/^ *\"$1\": \"\\?\\([0-9a-z]*\\).*/\\1/p" | head -n 1; }
replays_identically() {
  clreplay "$1" --json --timeout 60 >replay.json 2>>log &&
    [[ $(field verdict <replay.json) == identical && $(field unverified <replay.json) == 0 ]]
}

passed=0 failed=0 late=0
for ((seed = 0; seed < ${2:-200}; seed++)); do
  rm -f ./*.cltrace
  clreplay record -o whole.cltrace -- test-programs random_calls $seed >/dev/null 2>log
  RANDOM=$seed
  first=$((2 + RANDOM % ($(clreplay info whole.cltrace --json | field launches) - 1)))
  if clreplay record -o t.cltrace --launches $first- -- test-programs random_calls $seed >output 2>log &&
    test-programs random_calls $seed | cmp -s - output && replays_identically t.cltrace; then
    passed=$((passed + 1))
    (($(clreplay info t.cltrace --json | field first_launch) <= first)) || late=$((late + 1))
  else
    failed=$((failed + 1))
    echo "seed $seed, from launch $first:"
    cat log replay.json
  fi
done
echo "$passed windows passed and $failed failed; $late opened late, because of a user event"

limit=$((256 << 20)) most=0 rounds=$((${3:-20} * 64))
mkdir flight
clreplay record -o flight/t.cltrace --keep-last 256M -- test-programs lasting_objects $rounds 16384 >output &
while kill -0 $! 2>/dev/null; do
  held=$(find flight -type f -printf '%s\n' | awk '{ sum += $1 } END { print sum + 0 }')
  ((held <= most)) || most=$held
  sleep 0.02
done
wait $!
echo "$((rounds / 64)) GiB went through --keep-last 256M, and the folder held $((most >> 20)) MiB at most"
test-programs lasting_objects $rounds 16384 | cmp - output
replays_identically flight/t.cltrace
((failed == 0 && most <= limit))
