#!/usr/bin/env python3
"""Holds docs/figures.md and the README's table to the output that .ci/run keeps of each step.

usage: main.py check STEP...   fail if a figure of those steps is missing, or is worse than the page
       main.py check           fail unless the page and the README are as `write` would leave their values
       main.py write           write both. A step whose output is not there keeps its figures
"""

import pathlib
import sys

sys.dont_write_bytecode = True

from model import Cell, Table, Timing, Unreadable, Value, cells_of
from page import values_on, written_page, written_readme
from table import TABLES

PAGE = "docs/figures.md"
README = "README.md"
WRITE = "`tools/figures/main.py write`"


def output_of(root: pathlib.Path, step: str) -> str | None:
    path = root / "target/ci" / f"{step}.txt"
    return path.read_text(errors="replace") if path.exists() else None


def check_steps(root: pathlib.Path, tables: list[Table], steps: list[str]) -> list[str]:
    """Returns the faults, and prints what has improved."""
    published = values_on((root / PAGE).read_text())
    faults = []
    for cell, source, better in cells_of(tables):
        if source.step not in steps:
            continue
        try:
            measured = source.read(output_of(root, source.step) or "")
        except Unreadable as why:
            faults.append(f"{cell}: {why}")
            continue
        if cell not in published:
            faults.append(f"{cell}: {measured} is not on the page. Run {WRITE}")
        elif isinstance(source, Timing):
            continue
        elif measured.is_behind(published[cell], better):
            faults.append(f"{cell}: {measured} is worse than the page's {published[cell]}")
        elif measured != published[cell]:
            print(f"{cell}: {measured} is no worse than the page's {published[cell]}. {WRITE} writes the page again")
    return faults


def check_texts(root: pathlib.Path, tables: list[Table]) -> list[str]:
    published = values_on((root / PAGE).read_text())
    faults = [f"{cell}: the page has no value" for cell, _, _ in cells_of(tables) if cell not in published]
    # The figures of a step that was renamed would never be checked again.
    steps = sorted({source.step for _, source, _ in cells_of(tables)})
    faults += [f"there is no step `{step}`" for step in steps if not (root / ".ci/steps" / step).exists()]
    stale = [name for name, text in texts(root, tables, published).items() if text != (root / name).read_text()]
    return faults + [f"{name} is out of date. Run {WRITE}" for name in stale]


def write(root: pathlib.Path, tables: list[Table]) -> list[str]:
    """Writes nothing if it returns a fault."""
    published = values_on((root / PAGE).read_text())
    values, faults = {}, []
    for cell, source, better in cells_of(tables):
        old, output = published.get(cell), output_of(root, source.step)
        try:
            new = values[cell] = old if old and output is None else source.read(output or "")
        except Unreadable as why:
            faults.append(f"{cell}: {why}")
            continue
        if old and new != old and not isinstance(source, Timing):
            print(f"{cell}: {new}, {'WORSE' if new.is_behind(old, better) else 'no worse'} than {old}")
    if not faults:
        for name, text in texts(root, tables, values).items():
            (root / name).write_text(text)
    return faults


def texts(root: pathlib.Path, tables: list[Table], values: dict[Cell, Value]) -> dict[str, str]:
    return {
        PAGE: written_page((root / PAGE).read_text(), tables, values),
        README: written_readme((root / README).read_text(), tables, values),
    }


def main() -> None:
    root = pathlib.Path(__file__).resolve().parents[2]
    match sys.argv[1:]:
        case ["check"]:
            faults = check_texts(root, TABLES)
        case ["check", *steps]:
            faults = check_steps(root, TABLES, steps)
        case ["write"]:
            faults = write(root, TABLES)
        case _:
            sys.exit(__doc__)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
