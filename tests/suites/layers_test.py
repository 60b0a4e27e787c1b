"""Runs layers.py on small source trees."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from layers import ROWS

BOTTOM = ROWS[0][0]
TOP = ROWS[-1][0]
LEFT, RIGHT = next(row for row in ROWS if len(row) > 1)[:2]


def check(files: dict[str, str]) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        script = Path(__file__).with_name("layers.py")
        result = subprocess.run([sys.executable, script, root], stdout=subprocess.PIPE, text=True)
    return result.returncode, result.stdout


class Layers(unittest.TestCase):
    def assert_refused(self, path: str, included: str, problem: str) -> None:
        status, output = check({path: f"#include {included}\n"})
        self.assertEqual(status, 1)
        self.assertIn(f"{path}: ", output)
        self.assertIn(problem, output)

    def test_includes_that_point_down_pass(self) -> None:
        status, output = check({
            f"replay/{TOP}/a.cpp": f'#include "replay/{TOP}/a.hpp"\n#include "replay/{BOTTOM}/b.hpp"\n',
            f"replay/{LEFT}/a.hpp": '#include <vector>\n#include <CL/cl.h>\n#include "trace/text.hpp"\n',
            "replay/os/b.cpp": "#include <unistd.h>\n",
            "layer/a.cpp": '#include "trace/text.hpp"\n'})
        self.assertEqual(status, 0, output)

    def test_an_upward_include_fails(self) -> None:
        self.assert_refused(f"replay/{BOTTOM}/a.cpp", f'"replay/{TOP}/a.hpp"', "is not below")
        self.assert_refused(f"replay/{BOTTOM}/a.cpp", f"<replay/{TOP}/a.hpp>", "is not below")
        self.assert_refused(f"replay/{BOTTOM}/a.cpp", f'"replay/{BOTTOM}/../{TOP}/a.hpp"', "is not below")
        self.assert_refused("trace/a.cpp", '"layer/a.hpp"', "is not below")

    def test_a_sideways_include_fails(self) -> None:
        self.assert_refused(f"replay/{LEFT}/a.cpp", f'"replay/{RIGHT}/a.hpp"', "is not below")
        self.assert_refused(f"replay/{RIGHT}/a.cpp", f'"replay/{LEFT}/a.hpp"', "is not below")
        self.assert_refused("layer/a.cpp", f'"replay/{BOTTOM}/a.hpp"', "is not below")

    def test_a_system_header_fails_outside_the_source_files_of_os(self) -> None:
        for path in (f"replay/{TOP}/a.cpp", "trace/a.cpp", "layer/a.cpp", "replay/os/a.hpp"):
            self.assert_refused(path, "<unistd.h>", "belongs in a source file of an os/ folder")
        self.assert_refused(f"replay/{TOP}/a.cpp", "<csignal>", "belongs in a source file of an os/ folder")

    def test_a_header_for_windows_is_for_its_files_alone(self) -> None:
        status, output = check({"trace/os/a_windows.hpp": "#include <windows.h>\n",
                                "replay/os/b_windows.cpp": '#include "trace/os/a_windows.hpp"\n'})
        self.assertEqual(status, 0, output)
        self.assert_refused("replay/os/b.cpp", '"trace/os/a_windows.hpp"', "is for the files of Windows alone")

    def test_a_folder_without_a_row_fails(self) -> None:
        self.assert_refused("replay/unheard_of/a.cpp", "<vector>", "has no row")

    def test_a_tree_without_sources_fails(self) -> None:
        self.assertEqual(check({})[0], 1)


if __name__ == "__main__":
    unittest.main()
