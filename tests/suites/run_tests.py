#!/usr/bin/env python3
"""Runs the tests of a build folder with ctest. Where CI is set, a skipped test fails the run unless it is excused."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree import ElementTree


def entries_of(listing: Path) -> list[str]:
    lines = [line.strip() for line in listing.read_text("utf-8").splitlines()]
    return [line for line in lines if line and not line.startswith("#")]


def test_names(ctest: list[str]) -> list[str]:
    listing = subprocess.run([*ctest, "--show-only=json-v1"], check=True, stdout=subprocess.PIPE).stdout
    return [test["name"] for test in json.loads(listing)["tests"]]


def excused_tests(listing: Path, names: list[str]) -> set[str]:
    excused = set()
    for entry in entries_of(listing):
        name, _, reason = entry.partition(":")
        if name not in names:
            sys.exit(f"{listing}: there is no test named {name}")
        if not reason.strip():
            sys.exit(f"{listing}: {name} has no reason after a colon")
        excused.add(name)
    return excused


def sampled_tests(listing: Path, names: list[str]) -> set[str]:
    """A pattern that matches nothing is an error, since renaming a test would otherwise shrink the sample unseen."""
    sample = set()
    for pattern in entries_of(listing):
        matches = [name for name in names if fnmatchcase(name, pattern)]
        if not matches:
            sys.exit(f"{listing}: no test matches {pattern}")
        sample.update(matches)
    return sample


def skipped_tests(report: Path) -> dict[str, str]:
    """The output of each test that neither passed nor failed, by its name. Disabled tests are among them."""
    cases = ElementTree.parse(report).findall("testcase") if report.exists() else []
    if not cases:
        sys.exit("ctest has not reported on any test.")
    return {case.attrib["name"]: case.findtext("system-out", "") for case in cases
            if case.attrib["status"] not in ("run", "fail")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Further arguments go to ctest.", allow_abbrev=False)
    parser.add_argument("build", help="the build folder")
    parser.add_argument("--sample", type=Path, help="run only the unit tests and those that this file has patterns for")
    parser.add_argument("--without", type=Path, help="leave out the tests that this file has patterns for")
    parser.add_argument("--allowed-skips", type=Path, default=Path(__file__).with_name("allowed_skips.txt"))
    options, further = parser.parse_known_args()

    ctest = ["ctest", "--test-dir", options.build]
    names = test_names(ctest)
    excused = excused_tests(options.allowed_skips, names)
    sample = set(names)
    if options.sample:
        sample = sampled_tests(options.sample, names) | set(test_names([*ctest, "--label-regex", "^unit$"]))
    if options.without:
        sample -= sampled_tests(options.without, names)
    if sample != set(names):
        # ctest counts among the tests that the further arguments leave. The first three numbers are an empty range.
        remaining = test_names([*ctest, *further])
        numbers = [str(number) for number, name in enumerate(remaining, start=1) if name in sample]
        if not numbers:
            sys.exit("The further arguments leave no test of the sample.")
        ctest += ["--tests-information", ",".join(["0", "0", "0", *numbers])]

    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "junit.xml")
        ctest += ["--output-on-failure", "--no-tests=error", "--output-junit", str(report)]
        status = subprocess.run([*ctest, *further]).returncode
        if not os.environ.get("CI"):
            return status
        unexcused = {name: output for name, output in skipped_tests(report).items() if name not in excused}
    for name, output in unexcused.items():
        print(f"\n{name} was skipped, and {options.allowed_skips} does not allow that.\n{output}", file=sys.stderr)
    return 1 if unexcused else status


if __name__ == "__main__":
    sys.exit(main())
