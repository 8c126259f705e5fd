"""The guard itself, on a page of a few figures."""

import contextlib
import io
import pathlib
import tempfile
import unittest
from decimal import Decimal

from main import PAGE, README, check_steps, check_texts, write
from model import Better, Figure, Table, Value, cells_of
from table import NUMBER, RESULT, SHARE, TABLES, one, timed

SMALL = [Table("## Small", RESULT, [
    Figure("Found", one("first", f"found {SHARE}"), in_readme=True),
    Figure("Size", one("first", f"size {NUMBER}x"), better=Better.LOWER),
    Figure("Other", one("second", f"other {NUMBER}")),
    Figure("Time", timed("second", f"took {NUMBER}", " ms")),
])]


class Holding(unittest.TestCase):
    def setUp(self) -> None:
        self.root = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.printed = self.enterContext(contextlib.redirect_stdout(io.StringIO()))
        self.put(PAGE, "## Not repeated by CI\n\n| Found | 1 |\n")
        self.put(README, "Before\n\n| figure | result |\n|---|---|\n\nAfter\n")
        for step, output in ("first", "found 1200/1300, size 0.90x"), ("second", "other 7, took 9000, took 1234.5, took 1"):
            self.put(f".ci/steps/{step}", "")
            self.put(f"target/ci/{step}.txt", output)
        self.assertEqual(write(self.root, SMALL), [])

    def put(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def faults(self, output: str) -> list[str]:
        self.put("target/ci/first.txt", output)
        return check_steps(self.root, SMALL, ["first"])

    def test_the_same_figures_pass(self) -> None:
        self.assertEqual(self.faults("found 1200/1300, size 0.90x") + check_texts(self.root, SMALL), [])
        self.assertEqual(self.printed.getvalue(), "")
        self.assertIn("|---|---|\n| Found | 1,200 of 1,300 |\n\nAfter", (self.root / README).read_text())
        self.assertTrue((self.root / PAGE).read_text().endswith("## Not repeated by CI\n\n| Found | 1 |\n"))

    def test_a_worse_figure_fails(self) -> None:
        for found, size in ("1199/1300", "0.90"), ("1200/1301", "0.90"), ("12/12", "0.90"), ("1200/1300", "0.91"):
            [fault] = self.faults(f"found {found}, size {size}x")
            self.assertIn("is worse than", fault)

    def test_a_better_figure_passes_and_says_so(self) -> None:
        self.assertEqual(self.faults("found 1201/1300, size 0.89x"), [])
        self.assertEqual(self.printed.getvalue().count("writes the page again"), 2)

    def test_a_figure_that_is_missing_or_printed_twice_fails(self) -> None:
        for output in "size 0.90x", "found 1200/1300, found 1200/1300, size 0.90x":
            self.assertEqual(len(self.faults(output)), 1)
            self.assertEqual(len(write(self.root, SMALL)), 1)
        (self.root / "target/ci/first.txt").unlink()
        self.assertEqual(len(check_steps(self.root, SMALL, ["first"])), 2)

    def test_a_timing_is_a_median_that_must_be_there_but_is_not_held(self) -> None:
        self.assertIn("| Time | 1,230 ms |", (self.root / PAGE).read_text())
        for output, faults in ("other 7, took 99999", 0), ("other 7, took 1", 0), ("other 7", 1):
            self.put("target/ci/second.txt", output)
            self.assertEqual(len(check_steps(self.root, SMALL, ["second"])), faults)

    def test_a_likeness_falls_behind_on_either_side(self) -> None:
        for ratio, is_behind in ("0.89", True), ("1.11", True), ("0.95", False), ("1.10", False):
            self.assertEqual(Value(Decimal(ratio)).is_behind(Value(Decimal("0.90")), Better.NEARER_ONE), is_behind)

    def test_a_figure_that_the_page_lacks_fails(self) -> None:
        self.put(PAGE, (self.root / PAGE).read_text().replace("0.90", "small"))
        self.assertEqual(len(check_steps(self.root, SMALL, ["first"])), 1)

    def test_writing_keeps_the_figures_of_a_step_that_did_not_run(self) -> None:
        (self.root / "target/ci/second.txt").unlink()
        self.assertEqual(write(self.root, SMALL), [])
        self.assertIn("| Other | 7 |", (self.root / PAGE).read_text())

    def test_an_edited_readme_or_a_lost_step_fails(self) -> None:
        self.put(README, (self.root / README).read_text().replace("1,200", "1,300"))
        (self.root / ".ci/steps/second").unlink()
        self.assertEqual(len(check_texts(self.root, SMALL)), 2)

    def test_no_two_real_figures_have_one_label(self) -> None:
        labels = [figure.label for table in TABLES for figure in table.figures]
        self.assertEqual(len(labels), len(set(labels)))
        self.assertTrue(cells_of(TABLES))
