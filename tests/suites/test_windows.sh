#!/usr/bin/env bash
# Runs the tests of the build for Windows under Wine, in a prefix of their own.
# Usage: test_windows.sh BUILD-FOLDER WINDOWS-BUILD-FOLDER [CTEST-ARGUMENT...]
set -euo pipefail
CLREPLAY_TEST_WINDOWS=$(realpath "$2")
# Without these overrides, Wine would offer to download Mono and Gecko, and start a debugger at a crash.
export CLREPLAY_TEST_WINDOWS WINEPREFIX=$CLREPLAY_TEST_WINDOWS/prefix WINEDEBUG=-all \
  WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe,winemenubuilder.exe=d'
# Wine takes the encoding of file names from the locale.
export LC_ALL=C.UTF-8
# An ssh session does not inherit it, and has to find the same server.
unset TMPDIR
mkdir -p "$WINEPREFIX"
# Recent kernels now and then put the heap where Wine 8 has to map its shared data, and the program then does not start.
fixed_layout=(setarch --addr-no-randomize)
"${fixed_layout[@]}" true || fixed_layout=()
# Each test ends whatever it has started, so what they share is started here.
wineserver --persistent
trap 'wineserver --kill' EXIT
"${fixed_layout[@]}" wineboot --init </dev/null >/dev/null 2>&1
"${fixed_layout[@]}" "$(dirname "$0")/run_tests.py" "$1" --label-regex '^windows$' "${@:3}"
