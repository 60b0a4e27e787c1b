#!/usr/bin/env bash
# Kills recordings at random moments. Each trace has to open, and hold every launch that the program had reported.
# With a size, they are flight recordings, which have to end there. Every third leaves data in the spool, and
# as a flight recording has 48 MiB for that.
# Usage: kills.sh BUILD-FOLDER [COUNT [SIZE]]
set -euo pipefail
build=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export OCL_ICD_VENDORS=pocl.icd XDG_CACHE_HOME=$work/cache POCL_CACHE_DIR=$work/cache CLREPLAY_SANDBOX_WRITE=$work/cache
mkdir "$work/cache"
cd "$work"
"$build/tests/test-programs" write_launch_read >/dev/null

passed=0 failed=0 early=0 most=0
for ((run = 1; run <= ${2:-200}; run++)); do
  rm -f t.cltrace && : >log
  program=launches_for_ever
  size=${3:-}
  ((run % 3)) || program=spooled_data_for_ever size=${size:+48M}
  OPENCL_LAYERS=$build/lib/libclrecord.so CLRECORD_FILE=t.cltrace CLRECORD_KEEP_LAST=$size \
    "$build/tests/test-programs" "$program" >reported &
  # The clock starts with the trace, and half of the kills come within its first tenth of a second.
  until [[ -e t.cltrace ]]; do sleep 0.001; done
  sleep "0.$(printf %03d $((RANDOM % (run % 2 ? 100 : 1000))))"
  kill -9 $!
  wait $! 2>/dev/null || true
  reported=$(wc -l <reported)
  held=$("$build/bin/clreplay" info t.cltrace --json |
    awk '/^  "(first_launch|launches)":/ { sum += $2 } END { print sum - 1 }') || held=
  if [[ -n $held ]] && ((held >= reported && held <= reported + 1)) && "$build/bin/clreplay" t.cltrace >log 2>&1 &&
    grep -q incomplete log; then
    passed=$((passed + 1))
  else
    failed=$((failed + 1))
    echo "run $run: $reported launches were reported, and the trace holds ${held:-nothing that can be read}"
    cat log
  fi
  ((reported > 0)) || early=$((early + 1))
  ((reported <= most)) || most=$reported
done
echo "$passed passed, $failed failed; $early were killed before their first launch, and the longest had $most"
((failed == 0))
