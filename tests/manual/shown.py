"""Finds the commands on a page. docs/internals/testing.md says what each way of writing one means."""

import re
from dataclasses import dataclass, field

from pages import INDENTED, Block, Line, Page

DATA_LANGUAGES = {"diff", "json", "lua", "markdown", "nir", "rust", "text", "toml", "ts", "yaml"}
# In a sentence or a block of data, only what starts like this is taken for a command.
PROGRAM = r"(?:nir-lsp|cargo|npm|git|python3|tree-sitter|\S+\.py|\.ci/\S+|\./\S+)"
COMMAND = re.compile(rf"(?:\$ |(?:[A-Z_]+=\S+ )*{PROGRAM} ).*")


@dataclass
class Example:
    line: Line
    output: list[str] = field(default_factory=list)

    @property
    def status(self) -> int:
        comment = re.search(r"# exits with (\d)$", self.line.text)
        return int(comment[1]) if comment else 0

    def allows(self, output: str) -> bool:
        """An example that shows no output allows any."""
        patterns = [r"(?:.*\n)*?" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r" *\n" for line in self.output]
        return not patterns or bool(re.fullmatch("".join(patterns), output))


@dataclass
class Shown:
    examples: list[Example] = field(default_factory=list)
    synopses: list[Line] = field(default_factory=list)
    not_run: list[Line] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def shown_on(page: Page) -> Shown:
    shown = Shown()
    for line in page.prose:
        for code in filter(COMMAND.fullmatch, re.findall(r"`([^`]+)`", line.text)):
            (shown.synopses if code.startswith("nir-lsp ") else shown.not_run).append(Line(line.number, code))
    for block in page.blocks:
        if block.language == "console" and block.lines and block.lines[0].text.startswith("$ "):
            shown.examples += examples_in(block)
        elif block.language == "synopsis":
            shown.synopses += synopses_in(block)
        elif block.language in ("sh", INDENTED):
            shown.not_run += shell_lines_in(block)
        elif block.language not in DATA_LANGUAGES or any(COMMAND.fullmatch(line.text) for line in block.lines):
            shown.faults.append(f"{page.at(block.start)}: a block must be `console` with `$ `, `synopsis`, `sh`, or data with its language")
    return shown


def examples_in(block: Block) -> list[Example]:
    examples: list[Example] = []
    for line in block.lines:
        if line.text.startswith("$ "):
            examples.append(Example(Line(line.number, line.text[2:])))
        elif examples[-1].line.text.endswith("\\"):
            examples[-1].line = Line(examples[-1].line.number, f"{examples[-1].line.text}\n{line.text}")
        else:
            examples[-1].output.append(line.text)
    return examples


def synopses_in(block: Block) -> list[Line]:
    """An indented line goes on from the one above."""
    synopses: list[Line] = []
    for line in block.lines:
        if line.text.startswith(" "):
            synopses[-1] = Line(synopses[-1].number, synopses[-1].text + line.text)
        else:
            synopses.append(line)
    return synopses


def shell_lines_in(block: Block) -> list[Line]:
    lines = [Line(line.number, re.sub(r"(^|\s)#.*", "", line.text).strip()) for line in block.lines]
    return [line for line in lines if line.text]
