#!/usr/bin/env bash
# Runs clang-tidy over every unit that the build compiles, the largest first. Usage: tidy.sh BUILD-FOLDER [PATTERN]
set -euo pipefail
build=$1
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' "$build/compile_commands.json" | grep -e "${2:-}" | sort -u | xargs -d '\n' ls -S |
  xargs -d '\n' -P "$(nproc)" -n 1 clang-tidy -p "$build" --config-file .clang-tidy --quiet \
    --extra-arg=-Wno-unknown-warning-option 2> >(grep -v 'warnings\? generated' >&2)
