"""Reads and writes the Markdown. The page is the only record of the published values."""

import re

from model import Cell, Figure, Table, Value

OPENING = """\
# Figures

Every measurement of nir-lsp stands here, with its method.

The counts and ratios come from a corpus of real output of Mesa 22.3 to 26.2, with Mesa's own answers, which is kept beside the repository in `../shared`.
`.ci/run STEP` measures a row again, and fails if it has become worse. Higher is better, unless the row says otherwise.
[Timings](#speed) are measured again too, but vary too much to be held.
[A script](internals/testing.md#figures) writes the page, except for [its last part](#not-repeated-by-ci).
"""
# From here on, the page is kept as it is.
UNHELD = "## Not repeated by CI\n"
README_TABLE = re.compile(r"(?m)^\| figure \| result \|\n(?:\|.*\n)+")


def values_on(page: str) -> dict[Cell, Value]:
    values: dict[Cell, Value] = {}
    columns: list[str] = []
    for line in page.partition(UNHELD)[0].splitlines():
        if not line.startswith("| "):
            continue
        label, *texts = [text.strip() for text in line.strip("|").split("|")]
        if label == "figure":
            columns = texts
            continue
        for column, text in zip(columns, texts):
            if value := Value.parse(text):
                values[Cell(label, column)] = value
    return values


def written_page(page: str, tables: list[Table], values: dict[Cell, Value]) -> str:
    parts = [OPENING]
    for table in tables:
        headings = ["figure", *table.columns, "method", "step"]
        rows = [row(headings), "|---" * len(headings) + "|\n", *(page_row(table, figure, values) for figure in table.figures)]
        parts += [table.introduction + "\n", "".join(rows)]
    return "\n".join([*parts, UNHELD + page.partition(UNHELD)[2]])


def written_readme(readme: str, tables: list[Table], values: dict[Cell, Value]) -> str:
    rows = [readme_row(table, figure, values) for table in tables for figure in table.figures if figure.in_readme]
    before, after = README_TABLE.split(readme)
    return "".join([before, "| figure | result |\n|---|---|\n", *rows, after])


def page_row(table: Table, figure: Figure, values: dict[Cell, Value]) -> str:
    results = [str(values.get(Cell(figure.label, column), "")) for column in table.columns]
    steps = dict.fromkeys(f"`{source.step}`" for source in figure.sources if source)
    return row([figure.label, *results, ". ".join(filter(None, [figure.method, figure.better.value])), ", ".join(steps)])


def readme_row(table: Table, figure: Figure, values: dict[Cell, Value]) -> str:
    results = {column: values[cell] for column in table.columns if (cell := Cell(figure.label, column)) in values}
    texts = [str(value) if column == "result" else f"{column}: {value}" for column, value in results.items()]
    return row([figure.label, "; ".join(texts)])


def row(texts: list[str]) -> str:
    return "| " + " | ".join(texts) + " |\n"
