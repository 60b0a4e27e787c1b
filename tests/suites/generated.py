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
from itertools import chain
from typing import Any

from random_kernel import DIVERGENCE, GROUP, GROUPS, Case, verdict_of

BATCH = 12


def record_on_oclgrind(options: argparse.Namespace, cases: list[Case], trace: str) -> list[str]:
    """Returns its reports. The kernels may overrun and diverge, which only a simulator is sure to survive."""
    arguments: list[str] = []
    for case in cases:
        with open(f"{trace}.{case.name}.cl", "w") as source:
            source.write(case.source())
        arguments += [source.name, str(GROUP * GROUPS), str(GROUP), *map(str, case.data), "+"]
    settings = {"OCL_ICD_VENDORS": options.oclgrind, "SAMPLE_PLATFORM": "Oclgrind", "OCLGRIND_DATA_RACES": "1",
                "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable", "OCLGRIND_NUM_THREADS": "1",
                "OCLGRIND_MAX_ERRORS": "1000000"}
    run = subprocess.run([options.clreplay, "record", "-o", trace, "--", options.programs, "kernel_file", *arguments],
                         env=os.environ | settings, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        sys.exit(f"The kernels do not run on Oclgrind:\n{run.stderr}")
    return re.split(r"^(?=\S)", run.stderr, flags=re.MULTILINE)


def simulated_verdict(case: Case, reports: list[str]) -> str:
    own = [each for each in reports if re.search(rf"Kernel: +{case.name}$", each, re.MULTILINE)]
    overruns = {int(re.findall(r"At line (\d+)", each)[0]) for each in own if each.startswith("Invalid")}
    return verdict_of(any(each.startswith("Work-group divergence") for each in own), overruns,
                      any(" data race at " in each for each in own))


def sanitized_verdict(case: Case, report: dict[str, Any]) -> str:
    findings = [each for each in report["findings"] if each["kernel"] == case.name]
    causes = {each["cause"] for each in findings}
    omissions = [each for each in report["warnings"] if each.startswith(f"kernel {case.name} was not checked")]
    if omissions and not findings:
        return f"unchecked ({omissions[0]})"
    if not causes <= {DIVERGENCE, "out-of-bounds", "race"}:
        return f"the causes {causes}"
    verdict = verdict_of(DIVERGENCE in causes, {each["line"] for each in findings if each["cause"] == "out-of-bounds"},
                         "race" in causes)
    named = {frozenset((each["line"], each["other"]["line"])) for each in findings if each["cause"] == "race"}
    return verdict if verdict != "race" or named <= case.racing_lines() else f"races between the lines {named}"


def judge(options: argparse.Namespace, seeds: range) -> list[tuple[str, str, str]]:
    """The verdicts of the model, Oclgrind and sanitize. The cases share a trace, since a driver is slow to start."""
    cases = [Case(seed) for seed in seeds]
    with tempfile.TemporaryDirectory() as folder:
        trace = os.path.join(folder, "cases.cltrace")
        reports = record_on_oclgrind(options, cases, trace)
        run = subprocess.run([options.clreplay, "sanitize", trace, "--device", options.device, "--json"],
                             capture_output=True, text=True, check=False)
    report = json.loads(run.stdout)
    if "findings" not in report:
        sys.exit(run.stderr)
    return [(case.verdict(), simulated_verdict(case, reports), sanitized_verdict(case, report)) for case in cases]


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
        batches = pool.map(lambda start: judge(options, seeds[start:start + BATCH]), range(0, len(seeds), BATCH))
        for seed, (expected, simulated, found) in zip(seeds, chain.from_iterable(batches)):
            kinds[expected.split()[0]] += 1
            wrong.update({"Oclgrind": simulated != expected, "sanitize": found != expected})
            if not expected == simulated == found:
                print(f"seed {seed}: the model has {expected}; Oclgrind {simulated}; sanitize {found}", flush=True)
    print(f"generated: {len(seeds)} cases ({', '.join(f'{count} {kind}' for kind, count in sorted(kinds.items()))}); "
          f"sanitize is wrong on {wrong['sanitize']:d}, and Oclgrind on {wrong['Oclgrind']:d}")
    return 1 if wrong["sanitize"] else 0


if __name__ == "__main__":
    sys.exit(main())
