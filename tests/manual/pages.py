"""The manual's pages, each split into prose and blocks of code."""

import pathlib
import re
from dataclasses import dataclass, field

ROOT = pathlib.Path(__file__).resolve().parents[2]
INDENTED = "indented"


@dataclass(frozen=True)
class Line:
    number: int
    text: str


@dataclass
class Block:
    # A fence's word, or INDENTED.
    language: str
    start: int
    lines: list[Line] = field(default_factory=list)


@dataclass
class Page:
    path: pathlib.Path
    prose: list[Line] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)

    def at(self, line: int) -> str:
        return f"{self.path.relative_to(ROOT)}:{line}"


def read(path: pathlib.Path, text: str) -> Page:
    page = Page(path)
    block: Block | None = None
    follows_blank = True
    for number, line in enumerate(text.splitlines(), 1):
        if block and block.language == INDENTED and not line.startswith("    "):
            block = None
        if fence := re.fullmatch(r" {0,3}```(\w*)", line):
            block = None if block else Block(fence[1], number)
            page.blocks += [block] if block else []
        elif block:
            block.lines.append(Line(number, line))
        elif follows_blank and line.startswith("    "):
            block = Block(INDENTED, number, [Line(number, line)])
            page.blocks.append(block)
        else:
            page.prose.append(Line(number, line))
        follows_blank = not line
    return page


def manual() -> list[Page]:
    return [read(path, path.read_text()) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]]
