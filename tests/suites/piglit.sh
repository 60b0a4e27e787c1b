#!/usr/bin/env bash
# Every piglit OpenCL API, custom and execute test that passes on PoCL must pass while recorded, and its trace must
# replay with exit status 0. With SANITIZE set, each of its launches must also be checked in full, with no finding but
# those that piglit_suppressions.txt explains.
# Usage: piglit.sh CLREPLAY WORK-FOLDER [NAME-PATTERN]. The folder keeps PoCL's cache, and the logs of failures.
set -euo pipefail
CLREPLAY=$(realpath "$1")
mkdir -p "$2"
WORK=$(realpath "$2")
PIGLIT=$(dirname "$(dirname "$(dpkg -L piglit | grep '/bin/cl-program-tester$')")")
SUPPRESSIONS=$(realpath "$(dirname "$0")/piglit_suppressions.txt")
export CLREPLAY WORK PIGLIT SUPPRESSIONS OCL_ICD_VENDORS=pocl.icd
export POCL_CACHE_DIR=$WORK/cache XDG_CACHE_HOME=$WORK/cache CLREPLAY_SANDBOX_WRITE=$WORK/cache
mkdir -p "$WORK/cache"

passes() { timeout 600 "$@" >>"$log" 2>&1 </dev/null && grep '^PIGLIT: {"result"' "$log" | tail -n 1 | grep -q '"pass"'; }

is_sanitized() {
  "$CLREPLAY" info "$trace" --json | python3 -c 'import json, sys; sys.exit(json.load(sys.stdin)["launches"] > 0)' ||
    "$CLREPLAY" sanitize "$trace" --suppress "$SUPPRESSIONS" >>"$log" 2>&1
}

judge() {
  local name log trace command=("$1")
  name=$(realpath --relative-to "$PIGLIT" "$1" | tr / _)
  log=$WORK/$name.log
  trace=$WORK/$name.cltrace
  [[ $1 == "$PIGLIT"/bin/* ]] || command=("$PIGLIT/bin/cl-program-tester" "$1")
  : >"$log"
  if ! passes "${command[@]}"; then
    echo "skipped $name"
  elif : >"$log" && ! passes "$CLREPLAY" record -o "$trace" -- "${command[@]}"; then
    echo "failed $name: it does not pass while recorded; see $log"
    return
  elif ! "$CLREPLAY" "$trace" --device pocl >>"$log" 2>&1; then
    echo "failed $name: its trace does not replay; see $log"
    return
  elif [[ -v SANITIZE ]] && ! is_sanitized; then
    echo "failed $name: sanitize does not clear it; see $log"
    return
  else
    echo "passed $name"
  fi
  rm -f "$log" "$trace"
}
export -f passes is_sanitized judge

cd "$WORK"
{
  find "$PIGLIT/bin" -name 'cl-api-*' -o -name 'cl-custom-*' | sort
  find "$PIGLIT/tests/cl/program/execute" -name '*.cl' -o -name '*.program_test' | sort
} | grep -E -- "${3:-.}" | xargs -P "${JOBS:-$(nproc)}" -I{} bash -c 'judge "$@"' judge {} 2>/dev/null | tee results | grep -v '^passed' || true

count() { grep -c "^$1" results || true; }
echo "piglit: $(count passed) passed, $(count failed) failed, $(count skipped) skipped"
[[ $(count failed) == 0 && $(count passed) != 0 ]]
