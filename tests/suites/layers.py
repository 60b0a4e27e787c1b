#!/usr/bin/env python3
"""Fails if an include points sideways or up the layers, or if code outside an os/ folder reaches for the system."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# From the bottom up. A folder may include itself and the folders of earlier rows, so the graph can have no cycle.
# docs/architecture.md draws the same rows.
ROWS = [
    ["os"],
    ["text"],
    ["icd"],
    ["sandbox"],
    ["state"],
    ["source"],
    ["survey"],
    ["rewrite", "compare", "instrument"],
    ["run"],
    ["profile", "trials"],
    ["verdict", "edit"],
    ["checks"],
    ["record", "inspect", "scrub", "export", "trim", "diagnose"],
    ["reduce", "sanitize", "step"],
    ["report"],
    ["page"],
    ["archive"],
    ["cli"],
]
ROW_OF = {f"replay/{name}": row for row, names in enumerate(ROWS) for name in names}
SYSTEM_FOLDERS = ("trace/os/", "layer/os/", "replay/os/", "replay/sandbox/")
LIBRARIES = ("CL/", "CLI/", "cereal/", "clang-c/", "fmt/", "nlohmann/", "toml++/", "png.h", "xxhash.h", "zstd.h")
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)
RAW_STRING = re.compile(r'R"(\w*)\(.*?\)\1"', re.DOTALL)


def folder_of(path: str) -> str:
    parts = PurePosixPath(path).parts
    return "/".join(parts[:2]) if parts[0] == "replay" else parts[0]


def is_system_header(name: str) -> bool:
    """Standard C++ headers have no extension. <csignal> is one of them, but signals are the system's."""
    return name == "csignal" or (name.endswith(".h") and not name.startswith(LIBRARIES))


def may_include(folder: str, target: str) -> bool:
    return target in (folder, "trace") or ROW_OF.get(target, len(ROWS)) < ROW_OF.get(folder, -1)


def problems_in(path: str, text: str) -> Iterator[str]:
    folder = folder_of(path)
    if folder.startswith("replay") and folder not in ROW_OF:
        yield f"{folder}/ has no row in {Path(__file__).name}"
        return
    # Headers have to suit every system, so only the files that implement them may name one.
    may_call_system = path.startswith(SYSTEM_FOLDERS) and path.endswith((".cpp", "_windows.hpp"))
    for bracket, name in INCLUDE.findall(RAW_STRING.sub("", text)):
        if bracket == '"' or name.startswith(("replay/", "layer/", "trace/")):
            if name.endswith("_windows.hpp") and not path.endswith(("_windows.cpp", "_windows.hpp")):
                yield f"{name} is for the files of Windows alone"
            if ".." in PurePosixPath(name).parts or not may_include(folder, folder_of(name)):
                yield f"{name} is not below {folder}/"
        elif is_system_header(name) and not may_call_system:
            yield f"<{name}> belongs in a source file of an os/ folder"


def main(root: Path) -> int:
    files = sorted(file for top in ("trace", "layer", "replay") for file in (root / top).rglob("*.[ch]pp"))
    paths = [file.relative_to(root).as_posix() for file in files]
    problems = [f"{path}: {each}" for path in paths for each in problems_in(path, (root / path).read_text("utf-8"))]
    print("\n".join(problems) or f"Every include of {len(files)} files points down the layers.")
    return 1 if problems or not files else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2]))
