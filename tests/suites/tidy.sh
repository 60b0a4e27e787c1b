#!/usr/bin/env bash
# Runs clang-tidy over every source file. Usage: tidy.sh BUILD-FOLDER [FILE...]
set -euo pipefail
build=$1
shift
if (($#)); then printf '%s\0' "$@"; else git ls-files -z '*.cpp'; fi |
  xargs -0 -P "$(nproc)" -n 4 clang-tidy -p "$build" --quiet 2> >(grep -v 'warnings\? generated' >&2)
