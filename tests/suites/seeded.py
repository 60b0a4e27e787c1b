#!/usr/bin/env python3
"""Has the faulty driver miscompile one statement of a recorded kernel, and checks that "clreplay step" names its line.

Three signs, "+ - -", go before one operand. They change nothing, and mark the place at which the driver computes
something else, however the source is preprocessed or watched on its way there. Only a fault that changes the output of
the launch counts, and not one that makes it crash or hang. The traces take turns.
"""

import argparse
import collections
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MARK = "+ - -"
FAULTS = ["-", "1 +", "2 *", "0 *"]
TOKEN = re.compile(r'//.*|/\*[\s\S]*?\*/|^[ \t]*#(?:.*\\\n)*.*|"(?:\\.|[^"])*"|\.?\d[\w.]*(?:(?<=[eE])[-+]\w+)?|\w+|'
                   r"\+\+|--|->|<<=?|>>=?|&&|\|\||[-+*/%&|^<>=!]=|\S", re.MULTILINE)
BEFORE_OPERAND = {"=", "+=", "-=", "*=", "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", ">", "<=", ">=", "==",
                  "!=", "[", "(", ",", "?", "return"}
MOST_ATTEMPTS = 60


@dataclass
class Launch:
    """One launch that has been cut out of a trace, with the offsets of the operands in its source."""

    name: str
    trace: Path
    folder: Path
    source: Path
    operands: list[int]


def reached_lines(kernel: str, source: Path) -> set[int]:
    """The lines that the preprocessor keeps of the bodies of the kernel and of the functions that it names."""
    options = shlex.split(source.with_suffix(".options").read_text())
    macros = [word for before, word in zip([""] + options, options) if word.startswith("-D") or before == "-D"]
    flat = subprocess.run(["cpp", "-w", "-undef", *macros, "-x", "c", source], capture_output=True, text=True,
                          check=False)
    bodies: dict[str, list[tuple[str, int]]] = collections.defaultdict(list)
    line, braces, parentheses, name, previous = 0, 0, 0, "", ""
    for text in flat.stdout.splitlines():
        marker = re.match(r"# (\d+) ", text)
        line = int(marker[1]) - 1 if marker else line + 1
        for token in TOKEN.findall(text):
            if token == "(" and braces == parentheses == 0 and previous != "__attribute__":
                name = previous
            braces += (token == "{") - (token == "}")
            parentheses += (token == "(") - (token == ")")
            if braces > 0:
                bodies[name].append((token, line))
            previous = token
    reached = [kernel]
    for function in reached:
        reached += sorted({token for token, _ in bodies[function] if token in bodies and token not in reached})
    return {line for function in reached for _, line in bodies[function]}


def operands_in(kernel: str, source: Path) -> list[int]:
    text = source.read_text()
    lines = reached_lines(kernel, source)
    tokens = [match for match in TOKEN.finditer(text) if not match[0].lstrip().startswith(("//", "/*", "#"))]
    return [token.start() for before, token in zip(tokens, tokens[1:])
            if before[0] in BEFORE_OPERAND and re.match(r"[\w(]", token[0])
            and text.count("\n", 0, token.start()) + 1 in lines]


class Suite:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.folder = folder
        self.faulty = os.environ | {"OPENCL_LAYERS": os.path.abspath(options.layer), "FAULT_PLATFORM": options.platform}

    def clreplay(self, *words: object, fault: str = "") -> dict[str, Any]:
        environment = self.faulty | {"FAULT_MISCOMPILE": f"{MARK}=>{fault}"} if fault else None
        run = subprocess.run([self.options.clreplay, *map(str, words), "--json"], capture_output=True, text=True,
                             check=False, env=environment)
        report: dict[str, Any] = json.loads(run.stdout or "{}")
        return report | {"status": run.returncode, "errors": run.stderr}

    def cut_out(self, trace: str, number: int, kernel: str) -> Launch | None:
        """Nothing for a launch on which the two devices differ anyway."""
        folder = self.folder / f"{Path(trace).stem}-{number}"
        alone = folder.with_suffix(".cltrace")
        self.clreplay("trim", trace, "--launch", number, "--device", self.options.device, "-o", alone)
        if self.clreplay(alone, "--device", self.options.reference)["status"] != 0:
            print(f"left out, since the reference differs without a fault: {folder.name}, kernel {kernel}", flush=True)
            return None
        self.clreplay("extract", alone, "--sources", "-o", folder)
        source = next(folder.glob("*.cl"))
        operands = operands_in(kernel, source)
        return Launch(f"{folder.name} {kernel}", alone, folder, source, operands) if operands else None

    def launches_of(self, trace: str, pool: ThreadPoolExecutor) -> list[Launch]:
        """The first of each kernel, or of each of a trace's few."""
        dump = subprocess.run([self.options.clreplay, "dump", trace, "--json"], capture_output=True, text=True,
                              check=True)
        launches = [each for each in map(json.loads, dump.stdout.splitlines()) if each.get("kind") == "launch"]
        firsts = {each["kernel"]: each for each in reversed(launches)}
        chosen = launches if len(launches) <= 16 else list(firsts.values())
        cut = pool.map(lambda each: self.cut_out(trace, each["launch"], each["kernel"]), chosen)
        return [launch for launch in cut if launch]

    def trial(self, seed: int, launches: list[Launch]) -> tuple[str, float]:
        chance = random.Random(seed)
        device, reference = ["--device", self.options.device], self.options.reference
        edited = self.folder / f"seed-{seed}"
        trace = edited.with_suffix(".cltrace")
        for _ in range(MOST_ATTEMPTS):
            launch = chance.choice(launches)
            at, fault = chance.choice(launch.operands), chance.choice(FAULTS)
            text = launch.source.read_text()
            # A division by zero has no value, right or wrong, and a compiler may do anything with the code around it.
            if fault == "0 *" and text[:at].rstrip().endswith(("/", "%")):
                continue
            shutil.rmtree(edited, ignore_errors=True)
            shutil.copytree(launch.folder, edited)
            (edited / launch.source.name).write_text(f"{text[:at]} {MARK} {text[at:]}")
            marked = [launch.trace, "--source", edited]
            if (self.clreplay(*marked, *device, "--timeout", 10, fault=fault).get("verdict") != "different"
                    or self.clreplay(*marked, "--device", reference, "--save", trace)["status"] != 0):
                continue
            start = time.monotonic()
            report = self.clreplay("step", trace, "--launch", 1, *device, "--reference", reference, "--timeout", 60,
                                   fault=fault)
            seconds = time.monotonic() - start
            # On a CPU, a store outside a buffer brings down one process and spares another.
            if "cannot be stepped through on" not in report["errors"]:
                break
            print(f"{seed:3} drawn again: {report['errors'].strip()}", flush=True)
        else:
            return "no fault", 0
        line = text.count("\n", 0, at) + 1
        first = report.get("first")
        outcome = ("none" if not first else "exact" if first["line"] == first["last_line"] == line
                   else "range" if first["line"] <= line <= first["last_line"] else "wrong")
        named = (f"{first['kind']} {first['line']}-{first['last_line']}" if first
                 else report.get("obstacle", report["errors"]))
        print(f"{seed:3} {outcome:5} {seconds:3.0f} s  {launch.name}, line {line}, {fault!r} before "
              f"{text[at:at + 24].splitlines()[0]!r}: {named.strip()[:200]}", flush=True)
        return outcome, seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clreplay")
    parser.add_argument("layer", help="the path of libfault_layer.so")
    parser.add_argument("traces", nargs="+", help="with their sources; several files of one application, with commas")
    parser.add_argument("--device", default="pocl")
    parser.add_argument("--platform", default="Portable", help="part of the name of that device's platform")
    parser.add_argument("--reference", default="rusticl")
    parser.add_argument("--seeds", default="0-99", help="numbers and ranges, with commas")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--keep", help="a folder for the trace of each seed")
    options = parser.parse_args()
    ranges = [[int(end) for end in part.split("-")] for part in options.seeds.split(",")]
    seeds = [seed for ends in ranges for seed in range(ends[0], ends[-1] + 1)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(options.jobs) as pool:
        suite = Suite(options, Path(options.keep or folder))
        suite.folder.mkdir(exist_ok=True)
        applications = [[launch for trace in traces.split(",") for launch in suite.launches_of(trace, pool)]
                        for traces in options.traces]
        if not all(applications):
            sys.exit("an application has no launch that both devices agree on")
        results = list(pool.map(lambda seed: suite.trial(seed, applications[seed % len(applications)]), seeds))
    counts = collections.Counter(outcome for outcome, _ in results)
    times = sorted(seconds for _, seconds in results)
    print(f"Of {len(seeds)}: {dict(counts)}. The median is {times[len(times) // 2]:.0f} s, "
          f"and the longest {times[-1]:.0f} s.")
    return 0 if counts["wrong"] == 0 and counts["exact"] >= 0.95 * len(seeds) else 1


if __name__ == "__main__":
    sys.exit(main())
