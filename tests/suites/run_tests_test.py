"""Runs run_tests.py with the real ctest, on build folders whose tests end as they are told to."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PASSES = 'add_test({0} sh -c "touch {0}.ran")'
UNIT = PASSES + "\nset_tests_properties({0} PROPERTIES LABELS unit)"
FAILS = "add_test({0} false)"
SKIPS = 'add_test({0} echo "no driver")\nset_tests_properties({0} PROPERTIES SKIP_REGULAR_EXPRESSION "no driver")'
DISABLED = "add_test({0} true)\nset_tests_properties({0} PROPERTIES DISABLED ON)"
TALKS_OF_SKIPS = 'add_test({0} echo "<skipped/> ***Skipped")'


class RunTests(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.build = Path(folder.name)

    def write(self, name: str, text: str) -> str:
        (self.build / name).write_text(text)
        return str(self.build / name)

    def run_tests(self, tests: dict[str, str], *further: str, allowed: str = "", ci: str = "true") -> tuple[int, str]:
        self.write("CTestTestfile.cmake", "\n".join(kind.format(name) for name, kind in tests.items()))
        command = [sys.executable, str(Path(__file__).with_name("run_tests.py")), str(self.build),
                   "--allowed-skips", self.write("allowed.txt", allowed), *further]
        result = subprocess.run(command, env={**os.environ, "CI": ci}, capture_output=True, text=True)
        return result.returncode, result.stderr

    def assert_refused(self, result: tuple[int, str], message: str) -> None:
        self.assertNotEqual(result[0], 0)
        self.assertIn(message, result[1])

    def test_passes_whatever_a_passing_test_prints(self) -> None:
        self.assertEqual(self.run_tests({"a": PASSES, "b": TALKS_OF_SKIPS}), (0, ""))

    def test_a_skip_fails_under_ci_and_shows_why(self) -> None:
        result = self.run_tests({"a": PASSES, "b": SKIPS})
        self.assert_refused(result, "b was skipped")
        self.assert_refused(result, "no driver")

    def test_a_skip_passes_elsewhere(self) -> None:
        self.assertEqual(self.run_tests({"a": PASSES, "b": SKIPS}, ci="")[0], 0)

    def test_a_disabled_test_counts_as_skipped(self) -> None:
        self.assert_refused(self.run_tests({"a": PASSES, "b": DISABLED}), "b was skipped")

    def test_the_list_excuses_only_the_skips_that_it_names(self) -> None:
        allowed = "# A comment.\n\nb: it needs a GPU\n"
        self.assertEqual(self.run_tests({"a": PASSES, "b": SKIPS}, allowed=allowed)[0], 0)
        self.assert_refused(self.run_tests({"b": SKIPS, "bb": SKIPS}, allowed=allowed), "bb was skipped")
        self.assertNotEqual(self.run_tests({"b": FAILS}, allowed=allowed)[0], 0)

    def test_an_entry_needs_a_test_and_a_reason(self) -> None:
        self.assert_refused(self.run_tests({"a": PASSES}, allowed="gone: why"), "no test named gone")
        self.assert_refused(self.run_tests({"a": SKIPS}, allowed="a:"), "a has no reason")

    def test_an_entry_may_name_a_test_that_is_not_chosen(self) -> None:
        self.assertEqual(self.run_tests({"a": PASSES, "b": SKIPS}, "-R", "a", allowed="b: why")[0], 0)

    def test_running_nothing_fails(self) -> None:
        self.assertNotEqual(self.run_tests({"a": PASSES}, "-R", "other")[0], 0)
        self.assertNotEqual(self.run_tests({"a": PASSES}, "-N")[0], 0)

    def test_a_sample_has_the_unit_tests_and_those_that_match(self) -> None:
        tests = {"other": PASSES, "unit": UNIT, "some.a": PASSES, "some.b": PASSES, "last": PASSES}
        self.assertEqual(self.run_tests(tests, "--sample", self.write("sample.txt", "some.*"))[0], 0)
        self.assertEqual({file.stem for file in self.build.glob("*.ran")}, {"unit", "some.a", "some.b"})

    def test_further_arguments_narrow_a_sample(self) -> None:
        tests = {"first": PASSES, "some.a": PASSES, "other": PASSES, "some.b": PASSES, "unit": UNIT, "last": PASSES}
        for further, ran in ((["-E", "first|some.a"], {"some.b", "unit"}), (["-R", "some.b|last"], {"some.b"}),
                             (["-L", "unit"], {"unit"}), (["-R", "last"], set())):
            self.run_tests(tests, "--sample", self.write("sample.txt", "some.*"), *further)
            files = list(self.build.glob("*.ran"))
            self.assertEqual({file.stem for file in files}, ran)
            for file in files:
                file.unlink()

    def test_listed_tests_are_left_out(self) -> None:
        tests = {"other": PASSES, "long.a": PASSES, "last": PASSES}
        self.assertEqual(self.run_tests(tests, "--without", self.write("long.txt", "long.*"))[0], 0)
        self.assertEqual({file.stem for file in self.build.glob("*.ran")}, {"other", "last"})

    def test_a_pattern_has_to_match(self) -> None:
        result = self.run_tests({"a": PASSES}, "--sample", self.write("sample.txt", "a\ngone*"))
        self.assert_refused(result, "no test matches gone*")


if __name__ == "__main__":
    unittest.main()
