#!/usr/bin/env bash
# Reduces each real miscompile from the middle of a 60-launch program, exports it, and runs the exported program on the
# faulty driver and under Oclgrind's checks. CLREPLAY_TEST_POCL7 and CLREPLAY_TEST_INTEL add those drivers.
# Usage: reductions.sh BUILD-FOLDER [CASE...]
set -euo pipefail
build=$(realpath "$1")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export RUSTICL_ENABLE=llvmpipe XDG_CACHE_HOME=$work/cache
declare -A drivers=([pocl_optimizer]=/etc/OpenCL/vendors/pocl.icd [pocl_regression]=${CLREPLAY_TEST_POCL7:-}
  [rusticl_crash]=/etc/OpenCL/vendors/rusticl.icd [rusticl_wrong_value]=/etc/OpenCL/vendors/rusticl.icd)
(($#)) || set -- pocl_optimizer pocl_regression rusticl_crash rusticl_wrong_value
failed=0

check() {
  "${@:2}" >log 2>&1 || { echo "  FAILED: $1" && cat log && failed=1; }
}

for name in "$@"; do
  driver=${drivers[$name]}
  [[ -e $driver ]] || { echo "$name: skipped, since its driver is not installed" && continue; }
  cd "$work"
  SAMPLE_PLATFORM=Portable "$build/bin/clreplay" record -o "$name.cltrace" -- "$build/kernels/fault_case" "$name" &>log
  SECONDS=0
  "$build/bin/clreplay" reduce "$name.cltrace" --device "$driver" -o "$name-small.cltrace" >report 2>log ||
    { echo "$name: FAILED: $(tail -n 1 log)" && failed=1 && continue; }
  size=$(sed -n 's/^  to  *//p' report)
  echo "$name: $size, in $SECONDS s"
  "$build/bin/clreplay" export "$name-small.cltrace" -o "$name" &>log
  cd "$name"
  sed 's/^/    /' ./*.cl
  [[ $size =~ ", 1 launch, ".*" "([0-9]+)" line".*" "([0-9]+)" token" ]] || BASH_REMATCH=()
  check "one launch, 15 lines and 150 tokens" test "${BASH_REMATCH[1]:-99}" -le 15 -a "${BASH_REMATCH[2]:-999}" -le 150
  check "100 columns" test "$(cat ./*.cl | wc -L)" -le 100
  check "it compiles" cc -std=c99 -Wall -Wextra -Werror repro.c -lOpenCL -o repro
  check "it goes wrong on the faulty driver" env OCL_ICD_VENDORS="$driver" bash -c '! ./repro'
  for options in -w -cl-opt-disable; do
    check "it passes under Oclgrind with $options" oclgrind --data-races --uninitialized --build-options "$options" ./repro
    check "Oclgrind reports nothing with $options" test "$(grep -c 'Kernel:' log)" = 0
  done
  [[ -z ${CLREPLAY_TEST_INTEL:-} ]] || check "it passes on Intel's runtime" env OCL_ICD_VENDORS="$CLREPLAY_TEST_INTEL" ./repro
done
exit "$failed"
