#!/usr/bin/env python3
"""Holds sanitize against Oclgrind on random kernels. The model in random_kernel.py says who is right."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from random_kernel import DIVERGENCE, GROUP, GROUPS, Case, verdict_of


def record_on_oclgrind(options: argparse.Namespace, case: Case, folder: str) -> str:
    """Returns Oclgrind's verdict. The kernels may overrun and diverge, which only a simulator is sure to survive."""
    source, log = os.path.join(folder, "kernel.cl"), os.path.join(folder, "oclgrind.log")
    with open(source, "w") as file:
        file.write(case.source())
    settings = {"OCL_ICD_VENDORS": options.oclgrind, "SAMPLE_PLATFORM": "Oclgrind", "OCLGRIND_LOG": log,
                "OCLGRIND_DATA_RACES": "1", "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable", "OCLGRIND_NUM_THREADS": "1",
                "OCLGRIND_MAX_ERRORS": "1000000"}
    program = [options.programs, "kernel_file", source, str(GROUP * GROUPS), str(GROUP), *map(str, case.data)]
    run = subprocess.run([options.clreplay, "record", "-o", os.path.join(folder, "case.cltrace"), "--", *program],
                         env=os.environ | settings, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(f"The kernel does not run on Oclgrind:\n{run.stderr}")
    with open(log) as file:
        text = file.read()
    overruns = re.findall(r"^Invalid (?:read|write) of size.*?At line (\d+)", text, re.MULTILINE | re.DOTALL)
    return verdict_of("Work-group divergence detected" in text, set(map(int, overruns)), " data race at " in text)


def sanitize(options: argparse.Namespace, case: Case, folder: str) -> str:
    command = [options.clreplay, "sanitize", os.path.join(folder, "case.cltrace"), "--device", options.device, "--json"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        return f"exit status {run.returncode}: {run.stderr.strip()}"
    findings = json.loads(run.stdout)["findings"]
    causes = {each["cause"] for each in findings}
    if not causes <= {DIVERGENCE, "out-of-bounds", "race"}:
        return f"the causes {causes}"
    verdict = verdict_of(DIVERGENCE in causes, {each["line"] for each in findings if each["cause"] == "out-of-bounds"},
                         "race" in causes)
    named = {frozenset((each["line"], each["other"]["line"])) for each in findings if each["cause"] == "race"}
    return verdict if verdict != "race" or named <= case.racing_lines() else f"races between the lines {named}"


def judge(options: argparse.Namespace, seed: int) -> tuple[str, str, str]:
    """The verdicts of the model, Oclgrind and sanitize."""
    case = Case(seed)
    with tempfile.TemporaryDirectory() as folder:
        return case.verdict(), record_on_oclgrind(options, case, folder), sanitize(options, case, folder)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clreplay")
    parser.add_argument("programs", help="the path of test-programs")
    parser.add_argument("--oclgrind", default="/usr/lib/oclgrind/liboclgrind-rt-icd.so", help="its driver's library")
    parser.add_argument("--device", default="pocl", help="where sanitize runs the kernels")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--show", type=int, metavar="SEED", help="print that case and do nothing else")
    options = parser.parse_args()
    if options.show is not None:
        case = Case(options.show)
        print(f"{case.source()}\n// data: {case.data}\n// verdict: {case.verdict()}")
        return 0
    seeds = range(options.first, options.first + options.cases)
    kinds: Counter[str] = Counter()
    wrong: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(options.jobs) as pool:
        # Each trace would get a cache of its own, and build the same helper kernel again.
        for name in ("POCL_CACHE_DIR", "XDG_CACHE_HOME", "CLREPLAY_SANDBOX_WRITE"):
            os.environ.setdefault(name, cache)
        for seed, (expected, simulated, found) in zip(seeds, pool.map(lambda each: judge(options, each), seeds)):
            kinds[expected.split()[0]] += 1
            wrong.update({"Oclgrind": simulated != expected, "sanitize": found != expected})
            if not expected == simulated == found:
                print(f"seed {seed}: the model has {expected}; Oclgrind {simulated}; sanitize {found}", flush=True)
    print(f"generated: {len(seeds)} cases ({', '.join(f'{count} {kind}' for kind, count in sorted(kinds.items()))}); "
          f"sanitize is wrong on {wrong['sanitize']:d}, and Oclgrind on {wrong['Oclgrind']:d}")
    return 1 if wrong["sanitize"] else 0


if __name__ == "__main__":
    sys.exit(main())
