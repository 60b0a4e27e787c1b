#!/usr/bin/env bash
# Runs the unit tests and those of sanitized_sample.txt in a sanitized build, and fails on a report from any process.
# Usage: test_sanitized.sh SANITIZED-BUILD-FOLDER [CTEST-ARGUMENT...]
set -euo pipefail
shopt -s nullglob
suites=$(realpath "$(dirname "$0")")
build=$(realpath "$1")

# A worker or a reader that dies is an outcome that clreplay handles, so a test may pass in spite of a report. Reports
# therefore go to files, inside the one folder that the tests open to the sandbox.
cache=$build/tests/cache
reports=$cache/reports
rm -rf "$reports"
mkdir -p "$reports"
# Looking for leaks takes ptrace, which the sandbox refuses. Signals are left alone, since faulty kernels raise them.
common="log_path='$reports/report':log_exe_name=1:handle_segv=0:handle_sigbus=0:handle_sigfpe=0"
export ASAN_OPTIONS=$common:detect_leaks=0 UBSAN_OPTIONS=$common:halt_on_error=1:print_stacktrace=1

# No report means nothing unless one could have come, so a confined worker first makes a mistake of each kind.
for mistake in use-after-free signed-overflow; do
  OCL_ICD_VENDORS=pocl.icd OPENCL_LAYERS=$build/tests/libfault_layer.so FAULT_MISTAKE=$mistake \
    POCL_CACHE_DIR=$cache/pocl XDG_CACHE_HOME=$cache CLREPLAY_SANDBOX_WRITE=$cache \
    "$build/bin/clreplay" "$suites/../../captures/buffers.cltrace" >/dev/null 2>&1 || true
  found=("$reports"/report.clreplay-worker.*)
  ((${#found[@]})) || { echo "A deliberate $mistake in the worker was not reported." >&2 && exit 1; }
  rm "${found[@]}"
done

status=0
"$suites/run_tests.py" "$build" --sample "$suites/sanitized_sample.txt" "${@:2}" || status=$?
for report in "$reports"/*; do
  printf '\n%s:\n' "$report"
  cat "$report"
  status=1
done
exit "$status"
