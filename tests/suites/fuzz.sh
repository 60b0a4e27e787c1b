#!/usr/bin/env bash
# Runs libFuzzer targets, one on each core. The corpora and what is found stay in the build folder.
# Usage: fuzz.sh FUZZ-BUILD-FOLDER [SECONDS [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")/../.."
FUZZER=$(realpath "$1")/tests/clreplay-fuzz
WORK=$(realpath "$1")/fuzzing
SECONDS_EACH=${2:-600}
targets=("${@:3}")
((${#targets[@]})) || targets=(records container source includes options checker archive)
TMPDIR=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$TMPDIR"' EXIT
export FUZZER WORK SECONDS_EACH TMPDIR CLREPLAY_LIBCLANG=none UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1

mkdir -p "$WORK"/{records,container,source,includes,options,checker,archive,found}
mapfile -t traces < <(find captures -name '*.cltrace' -size -16k)
FUZZ_SEEDS=$WORK/records "$FUZZER" "${traces[@]}"
cp "${traces[@]}" "$WORK/container"
cp kernels/*.cl kernels/cases/*.cl kernels/cases/*.h "$WORK/source"
cp captures/*.toml "$WORK/archive"

fuzz() {
  local log=$WORK/$1.log
  if FUZZ_TARGET=$1 "$FUZZER" "$WORK/$1" "tests/fuzz/inputs/$1" -max_total_time="$SECONDS_EACH" -max_len=8192 -timeout=25 \
    -rss_limit_mb=4096 -artifact_prefix="$WORK/found/$1-" >"$log" 2>&1; then
    echo "$1: $(grep '^Done' "$log"); $(grep -w DONE "$log" | grep -o 'cov: [0-9]*')"
  else
    echo "$1 failed; see $log. Keep the input in tests/fuzz/inputs/$1, where the tests run it."
    grep -E 'SUMMARY|Test unit written' "$log"
    return 1
  fi
}
export -f fuzz
# shellcheck disable=SC2016
printf '%s\n' "${targets[@]}" | xargs -P "${JOBS:-$(nproc)}" -n 1 bash -c 'fuzz "$0"'
