#!/usr/bin/env bash
# Records, replays and diagnoses from each package, unpacked in a scratch folder. Where a mount namespace can be had,
# the checkout is hidden meanwhile. Nothing is installed. Usage: packages.sh BUILD-FOLDER, after ./dev package
set -euo pipefail

expect() {
  local expected=$1 pattern=$2 status=0
  shift 2
  "$@" >output 2>&1 || status=$?
  if ((status != expected)) || ! grep -q -- "$pattern" output; then
    echo "failed: $* ended with $status; wanted $expected and \"$pattern\" in:" >&2
    cat output >&2
    exit 1
  fi
}

use() {
  local clreplay=$1/bin/clreplay
  expect 0 'trace format' "$clreplay" --version
  expect 0 PoCL "$clreplay" check captures/buffers.cltrace --device pocl
  for via in layer preload; do
    expect 0 '2 launches' "$clreplay" record --via "$via" -o sum.cltrace -- kernels/compensated_sum
    expect 0 '^identical' "$clreplay" sum.cltrace
  done
  expect 1 '^different' "$clreplay" sum.cltrace --flags -cl-fast-relaxed-math
  expect 0 launches "$clreplay" record -o race.cltrace -- kernels/fault_case missing_barrier
  expect 1 '^race' "$clreplay" diagnose race.cltrace
  echo "passed: $1"
}

if [[ $1 == --inside ]]; then
  [[ -z ${2:-} ]] || mount -t tmpfs none "$2"
  use deb/usr
  use "tar ball"
  exit
fi

build=$(realpath "$1")
checkout=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$build/kernels" "$checkout/captures" "$0" "$work"
cd "$work"
version=$("$build/bin/clreplay" --version | awk 'NR == 1 { print $2 }')
deb=("$build/packages/clreplay_${version}_"*.deb)
dpkg-deb --extract "${deb[0]}" deb
mkdir "tar ball"
tar -xzf "$build/packages/clreplay-$version-"*.tar.gz -C "tar ball" --strip-components 1

expect 0 'libopencl1, libc6 (>= [0-9.]*)$' dpkg-deb --field "${deb[0]}" Depends
# The tarball may need nothing but the C library.
for binary in bin/clreplay lib/libclrecord.so lib/clreplay/clreplay-{worker,reader}; do
  if ldd "tar ball/$binary" | grep -vE 'vdso|ld-linux|libc\.so|libm\.so'; then
    echo "failed: $binary needs more than the C library" >&2
    exit 1
  fi
done

export SAMPLE_PLATFORM=Portable XDG_CACHE_HOME=$work/cache
if unshare --map-root-user --mount true 2>/dev/null; then
  unshare --map-root-user --mount bash packages.sh --inside "$checkout"
else
  echo "There are no mount namespaces here, so the checkout stays in reach."
  bash packages.sh --inside
fi
