#!/usr/bin/env bash
# Records the test programs and random call sequences with a layer built under a sanitizer, and replays each trace.
# Usage: sanitizers.sh CLREPLAY SANITIZED-BUILD-FOLDER
set -euo pipefail
clreplay=$(realpath "$1")
build=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Leaks are not looked for: the layer keeps its state to the end on purpose, and the programs release little.
export OCL_ICD_VENDORS=pocl.icd CLRECORD_SOURCE_STORE=$work/sources ASAN_OPTIONS=detect_leaks=0

# These need arguments, do not end by themselves, or cannot be replayed.
left_out='^(given_source|planted|kernel_file|cached_binary|dies|many_small_launches|two_jobs|exits_in|launches_for_ever|killed_|fills_|random_calls|takes_over|new_data_|busy_|launches_on_demand'
left_out+='|constant_table|repeats_kernel|starts_child|source_of_write)'
mapfile -t runs < <("$build/tests/test-programs" | grep -Ev "$left_out"; seq -f 'random_calls %g' 0 39; echo busy_threads 8 2)
# A run may start with a variable for the layer.
mapfile -t -O ${#runs[@]} runs < <(seq -f 'CLRECORD_LAUNCHES=9- random_calls %g' 0 19
  echo CLRECORD_KEEP_LAST=4M busy_threads 8 4; echo CLRECORD_KEEP_LAST=4M lasting_objects 100 64)
echo race:pocl_exec_command >"$work/polling"
passed=0 failed=0 skipped=0
for run in "${runs[@]}"; do
  read -ra words <<<"$run"
  setting=()
  [[ ${words[0]} != *=* ]] || { setting=("${words[0]}") && words=("${words[@]:1}"); }
  # Here the layer learns of completions by asking alone, which ThreadSanitizer cannot see as an order.
  [[ $run != *=* && $run != lasting_objects ]] || setting+=("TSAN_OPTIONS=suppressions=$work/polling")
  rm -f "$work/t.cltrace"
  status=0
  # ThreadSanitizer cannot start where addresses are randomised with many bits.
  env "${setting[@]}" OPENCL_LAYERS="$build/lib/libclrecord.so" CLRECORD_FILE="$work/t.cltrace" \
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
