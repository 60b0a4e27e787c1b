#!/usr/bin/env bash
# Records the test programs and random call sequences with a layer built under a sanitizer, and replays each trace.
# Usage: sanitizers.sh CLREPLAY SANITIZED-BUILD-FOLDER
set -euo pipefail
clreplay=$(realpath "$1")
build=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Leaks are not looked for: the layer keeps its state to the end on purpose, and the programs release little.
export OCL_ICD_VENDORS=pocl.icd ASAN_OPTIONS=detect_leaks=0

# These need arguments, do not end by themselves, or cannot be replayed.
left_out='^(given_source|planted|kernel_file|cached_binary|dies|many_small_launches|two_jobs|exits_in|launches_for_ever|killed_|fills_|random_calls|takes_over|new_data_|busy_)'
mapfile -t runs < <("$build/tests/test-programs" | grep -Ev "$left_out"; seq -f 'random_calls %g' 0 39; echo busy_threads 8 2)
passed=0 failed=0 skipped=0
for run in "${runs[@]}"; do
  read -ra words <<<"$run"
  rm -f "$work/t.cltrace"
  status=0
  # ThreadSanitizer cannot start where addresses are randomised with many bits.
  OPENCL_LAYERS=$build/lib/libclrecord.so CLRECORD_FILE=$work/t.cltrace \
    setarch -R "$build/tests/test-programs" "${words[@]}" >"$work/log" 2>&1 || status=$?
  if ((status == 77)); then
    skipped=$((skipped + 1))
  elif ((status == 0)) && ! grep -q Sanitizer "$work/log" && "$clreplay" "$work/t.cltrace" >>"$work/log" 2>&1; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "$run failed:"
    cat "$work/log"
  fi
done
echo "$(basename "$build"): $passed passed, $failed failed, $skipped skipped"
((failed == 0))
