"""What a figure is, how a step's output gives it, and when it has fallen behind."""

import enum
import re
import statistics
from dataclasses import dataclass
from decimal import Context, Decimal


class Better(enum.Enum):
    HIGHER = ""
    LOWER = "Lower is better"
    NEARER_ONE = "Nearer to 1 is better"

    def merit(self, number: Decimal) -> Decimal:
        return {Better.HIGHER: number, Better.LOWER: -number, Better.NEARER_ONE: -abs(number - 1)}[self]


@dataclass(frozen=True)
class Value:
    """A count, a ratio or a timing."""

    number: Decimal
    total: int | None = None
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.number:,f}{self.unit}" + ("" if self.total is None else f" of {self.total:,}")

    @staticmethod
    def parse(text: str) -> "Value | None":
        match = re.fullmatch(r"(-?\d+(?:\.\d+)?)(|%|×| ns| ms| s| MB)(?: of (\d+))?", text.replace(",", ""))
        return Value(Decimal(match[1]), int(match[3]) if match[3] else None, match[2]) if match else None

    def is_behind(self, other: "Value", better: Better) -> bool:
        """Out of a total, both parts count: fewer good cases are worse, and so are more bad ones."""
        if better.merit(self.number) < better.merit(other.number):
            return True
        if self.total is None or other.total is None:
            return False
        return better.merit(self.number - self.total) < better.merit(other.number - other.total)


class Unreadable(Exception):
    """A step's output doesn't give one of its figures."""


@dataclass(frozen=True)
class Source:
    """A step of .ci/steps, and a pattern with the group `number`, and maybe `total`."""

    step: str
    pattern: str
    unit: str = ""

    def read(self, output: str) -> Value:
        matches = [match.groupdict() for match in re.finditer(self.pattern, output)]
        if len(matches) != 1:
            raise Unreadable(f"the output of `{self.step}` matches {self.pattern!r} {len(matches)} times, not once")
        groups = matches[0]
        return Value(Decimal(groups["number"]), int(groups["total"]) if "total" in groups else None, self.unit)


class Timing(Source):
    """A time, a memory's size or a ratio of those. It varies from run to run, so it is published and never held."""

    def read(self, output: str) -> Value:
        """The median of all that the step prints, to three digits."""
        numbers = [Decimal(match["number"]) for match in re.finditer(self.pattern, output)]
        if not numbers:
            raise Unreadable(f"the output of `{self.step}` doesn't match {self.pattern!r}")
        return Value(Context(prec=3).plus(statistics.median(numbers)), unit=self.unit)


@dataclass(frozen=True)
class Figure:
    """A row of the page. It has a source for each column of its table, or None to leave that cell empty."""

    label: str
    sources: list[Source | None]
    method: str = ""
    better: Better = Better.HIGHER
    in_readme: bool = False


@dataclass(frozen=True)
class Table:
    # A heading and a paragraph, or only a paragraph to go on under the last heading.
    introduction: str
    columns: list[str]
    figures: list[Figure]


@dataclass(frozen=True)
class Cell:
    label: str
    column: str

    def __str__(self) -> str:
        return self.label if self.column == "result" else f"{self.label} ({self.column})"


def cells_of(tables: list[Table]) -> list[tuple[Cell, Source, Better]]:
    return [
        (Cell(figure.label, column), source, figure.better)
        for table in tables
        for figure in table.figures
        for column, source in zip(table.columns, figure.sources, strict=True)
        if source
    ]
