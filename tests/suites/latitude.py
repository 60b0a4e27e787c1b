#!/usr/bin/env python3
"""Diagnoses the valid kernels of tests/programs/latitude.cpp on every ordered pair of some implementations.

No driver may be blamed. Any other cause than the one that a kernel is listed with is counted and shown.
"""

import argparse
import collections
import glob
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

DRIVERS = {
    "pocl": "/etc/OpenCL/vendors/pocl.icd",
    "rusticl": "/etc/OpenCL/vendors/rusticl.icd",
    "pocl7": os.environ.get("CLREPLAY_TEST_POCL7", ""),
    "intel": os.environ.get("CLREPLAY_TEST_INTEL", ""),
}


def register(names: list[str], folder: str) -> dict[str, str]:
    """Puts the drivers into one folder, so that each can vote, and returns the .icd file of each."""
    files: dict[str, str] = {}
    for name in names:
        path = DRIVERS.get(name, name)
        found = glob.glob(os.path.join(path, "*.icd")) if os.path.isdir(path) else glob.glob(path)
        if not found:
            sys.exit(f"the driver {name} is not installed")
        files[name] = shutil.copy(found[0], os.path.join(folder, f"{len(files)}.icd"))
    return files


def diagnose(clreplay: str, trace: str, suspect: str, reference: str) -> dict[str, Any]:
    command = [clreplay, "diagnose", trace, "--device", suspect, "--reference", reference, "--budget", "3000", "--json"]
    start = time.monotonic()
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    report: dict[str, Any] = {"findings": [], "complete": False} | json.loads(run.stdout or "{}")
    return report | {"errors": run.stderr, "seconds": time.monotonic() - start}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clreplay")
    parser.add_argument("programs", help="the path of test-programs")
    parser.add_argument("--drivers", default=",".join(DRIVERS), help="of those names, or .icd files; the first records")
    parser.add_argument("--pairs", default="", help="a pattern for SUSPECT/REFERENCE")
    parser.add_argument("--only", default="", help="a pattern for the kernels' names")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", help="a folder for the trace and for each pair's report")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        drivers = register(options.drivers.split(","), folder)
        os.environ.update(OCL_ICD_VENDORS=folder, RUSTICL_ENABLE="llvmpipe")
        recording = os.environ | {"OCL_ICD_VENDORS": next(iter(drivers.values())), "SAMPLE_PLATFORM": ""}
        listing = subprocess.check_output([options.programs, "latitude"], text=True, env=recording)
        causes = {name: cause for name, cause in map(str.split, listing.splitlines()) if re.search(options.only, name)}
        trace = os.path.join(options.keep or folder, "latitude.cltrace")
        subprocess.run([options.clreplay, "record", "-o", trace, "--", options.programs, "latitude", *causes],
                       stdout=subprocess.DEVNULL, env=recording, check=True)
        pairs = [pair for pair in itertools.permutations(drivers, 2) if re.search(options.pairs, "/".join(pair))]
        totals: collections.Counter[str] = collections.Counter()
        with ThreadPoolExecutor(options.jobs) as pool:
            reports = pool.map(lambda two: diagnose(options.clreplay, trace, drivers[two[0]], drivers[two[1]]), pairs)
            for pair, report in zip(pairs, reports):
                if options.keep:
                    with open(os.path.join(options.keep, "-".join(map(os.path.basename, pair)) + ".json"), "w") as file:
                        json.dump(report, file, indent=1)
                counts = collections.Counter(finding["cause"] for finding in report["findings"])
                totals += counts + collections.Counter(unfinished=not report["complete"])
                print(f"{'/'.join(pair)}, {report['seconds']:.0f} s: {dict(counts)}", flush=True)
                if not report["complete"]:
                    print(report["errors"])
                for finding in report["findings"]:
                    if finding["cause"] != causes.get(finding["kernel"]) and "difference" in finding:
                        print(f"  {finding['kernel']}: {finding['cause']}", flush=True)
    print(f"latitude: {len(causes)} kernels on {len(pairs)} pairs: {dict(totals)}")
    return 1 if totals["compiler"] or totals["runtime"] or totals["unfinished"] or not pairs else 0


if __name__ == "__main__":
    sys.exit(main())
