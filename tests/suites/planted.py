#!/usr/bin/env python3
"""Holds sanitize and diagnose against the kernels of tests/programs/planted_faults.cpp, each on its own.

Each fault has to be named with its line, and as the only finding, and its correct twin has to be cleared.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

SKIPPED = 77


def report_of(clreplay: str, command: str, trace: str) -> tuple[int, dict[str, Any], float]:
    start = time.monotonic()
    run = subprocess.run([clreplay, command, trace, "--json"], capture_output=True, text=True, check=False)
    report = {"findings": [], "warnings": [run.stderr]} | json.loads(run.stdout or "{}")
    return run.returncode, report, time.monotonic() - start


def problem_in(status: int, report: dict[str, Any], cause: str, lines: set[int]) -> str:
    """`cause` is empty for a twin."""
    found = [(each["cause"], {each["line"], each.get("other", each)["line"]} - {None})
             for each in report["findings"]]
    is_checked = cause != "" or report.get("kernels_checked") == report.get("kernels")
    if (status, found) == ((1, [(cause, lines)]) if cause else (0, [])) and is_checked:
        return ""
    return f"exit status {status}, findings {found}, warnings {report['warnings']}"


def judge(options: argparse.Namespace, entry: str) -> tuple[str, str]:
    """Returns "passed", "failed" or "skipped", and the times or what went wrong."""
    name, cause, *lines = entry.split()
    notes, verdict = [], "passed"
    for form in options.forms.split(","):
        with tempfile.TemporaryDirectory() as folder:
            trace = os.path.join(folder, "planted.cltrace")
            program = [options.programs, "planted", form, str(options.items), name]
            recording = subprocess.run([options.clreplay, "record", "-o", trace, "--", *program], capture_output=True)
            if recording.returncode == SKIPPED:
                return "skipped", name
            for command in options.commands.split(","):
                status, report, seconds = report_of(options.clreplay, command, trace)
                problem = problem_in(status, report, cause if form == "faulty" else "", set(map(int, lines)))
                notes.append(f"{command} {form} {seconds:.1f} s{': ' + problem if problem else ''}")
                verdict = "failed" if problem else verdict
    return verdict, f"{name}: {'; '.join(notes)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clreplay")
    parser.add_argument("programs", help="the path of test-programs, whose device SAMPLE_PLATFORM chooses")
    parser.add_argument("--items", type=int, default=1 << 24)
    parser.add_argument("--only", default="", help="a pattern for the faults' names")
    parser.add_argument("--commands", default="sanitize,diagnose")
    parser.add_argument("--forms", default="faulty,twin")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    listing = subprocess.run([options.programs, "planted"], capture_output=True, text=True, check=True).stdout
    entries = [entry for entry in listing.splitlines() if re.search(options.only, entry.split()[0])]
    verdicts = []
    with ThreadPoolExecutor(options.jobs) as pool:
        for verdict, text in pool.map(lambda entry: judge(options, entry), entries):
            print(verdict, text, flush=True)
            verdicts.append(verdict)
    print("planted:", ", ".join(f"{verdicts.count(each)} {each}" for each in ("passed", "failed", "skipped")))
    return 1 if "failed" in verdicts or "passed" not in verdicts else 0


if __name__ == "__main__":
    sys.exit(main())
