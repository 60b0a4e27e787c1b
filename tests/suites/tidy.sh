#!/usr/bin/env bash
# Runs clang-tidy over every source file and every set of precompiled headers, the largest first.
# Usage: tidy.sh LINT-BUILD-FOLDER WINDOWS-BUILD-FOLDER [PATTERN]
set -euo pipefail
cd "$(dirname "$0")/../.."
build=$(realpath "$1")
windows_build=$(realpath "$2")
pattern=${3:-}
# The analyser gives up on a function after this many steps, where its own default is 225,000. docs/testing.md says more.
steps=${CLREPLAY_ANALYZER_STEPS:-10000}
export CLREPLAY_DEFINED_TYPES=$build/defined_types.txt
: >"$CLREPLAY_DEFINED_TYPES"

# tidy BUILD-FOLDER ENDING checks the files of that build whose names end so.
tidy() {
  # Of the files that the build generates, only the sets of headers hold the project's code.
  sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$1/compile_commands.json" |
    awk -v generated="$1/" -v ending="$2\$" -v pattern="$pattern" \
      '(index($0, generated) != 1 || /cmake_pch/) && $0 ~ ending && $0 ~ pattern' | sort -u | xargs -r -d '\n' ls -S |
    xargs -r -d '\n' -P "$(nproc)" -n 1 clang-tidy -p "$1" --config-file .clang-tidy --quiet \
      --load "$build/tests/libtidy_plugins.so" --extra-arg={-Xclang,-analyzer-config,-Xclang,"max-nodes=$steps"} \
      2> >(grep -v 'warnings\? generated' >&2)
}

status=0
tidy "$build" '' || status=$?
tidy "$windows_build" '_windows[.]cpp' || status=$?
sort -u "$CLREPLAY_DEFINED_TYPES" | awk -F '\t' '
  $1 == name { print "The type " name " is defined both in " file " and in " $2 "."; clashes = 1 }
  { name = $1; file = $2 }
  END { exit clashes }' >&2
exit "$status"
