"""The checks themselves, on pages with known faults."""

import unittest

from links import anchors, broken_links
from pages import ROOT, Line, Page, read
from shown import Example, shown_on


def page(text: str) -> Page:
    return read(ROOT / "README.md", text)


class Commands(unittest.TestCase):
    def test_each_way_of_writing_one_is_found(self) -> None:
        shown = shown_on(page(
            "Run `nir-lsp log FILE` or `A=1 cargo test`, but not `fadd %1`.\n\n    make all\n\n"
            "```console\n$ one \\\n  two   # exits with 1\nsaid\n$ three\n```\n"
            "```synopsis\nnir-lsp opt\n    [--diff]\n```\n```sh\n#!/bin/sh\nninja  # builds\n```\n"))
        self.assertEqual([(it.status, it.output) for it in shown.examples], [(1, ["said"]), (0, [])])
        self.assertEqual([it.text for it in shown.synopses], ["nir-lsp log FILE", "nir-lsp opt    [--diff]"])
        self.assertEqual([it.text for it in shown.not_run], ["A=1 cargo test", "make all", "ninja"])
        self.assertEqual(shown.faults, [])

    def test_no_block_can_hide_one(self) -> None:
        for block in "```\nls\n```", "```bash\nls\n```", "```console\nls\n```", "```text\nnir-lsp check a\n```":
            self.assertEqual(len(shown_on(page(block)).faults), 1, block)

    def test_output_matches_but_for_what_is_left_out(self) -> None:
        example = Example(Line(1, ""), ["a … c", "…", "(z)"])
        for output in "a b c\n(z)\n", "a b c\nx\ny\n(z)\n":
            self.assertTrue(example.allows(output), output)
        for output in "a b\nc\n(z)\n", "a b c\nz\n", "a b c\n(z)\nmore\n", "":
            self.assertFalse(example.allows(output), output)


class Links(unittest.TestCase):
    def test_anchors_are_githubs(self) -> None:
        text = "# The `run` of 23.3's\n## nir.log\n## nir.log\n```sh\n# comment\n```"
        self.assertEqual(anchors(page(text)), {"the-run-of-233s", "nirlog", "nirlog-1"})

    def test_a_missing_file_or_heading_is_found(self) -> None:
        text = "[a](LICENSE) [b](#limits) [c](https://mesa3d.org) `[d](code)` [e](lost.md) [f](README.md#lost)"
        self.assertEqual(len(broken_links(page(text))), 2)
