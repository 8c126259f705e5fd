#!/usr/bin/env python3
"""Merges the signatures of Mesa releases into the opcode tables, keeping descriptions. See docs/internals/opcodes.md."""

import argparse
import json
import re
import runpy
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
IMPORTER = REPOSITORY / "lsp/src/mesa/importer.py"
PRINTED_NAMES: dict[str, str] = runpy.run_path(str(IMPORTER))["PRINTED_NAMES"]

Release = tuple[int, ...]
Json = dict[str, Any]


@dataclass
class Entry:
    description: str = ""
    signatures: dict[Release, str] = field(default_factory=dict)


def parse_release(text: str) -> Release:
    return tuple(int(part) for part in text.split("."))


def show_release(release: Release) -> str:
    return ".".join(map(str, release))


def alu_signature(facts: Json) -> str:
    def operand(type_name: str, components: int) -> str:
        return f"{type_name}[{components}]" if components else type_name

    words = [operand(*source) for source in facts["inputs"]] + ["->", operand(*facts["output"])]
    return " ".join(words + [name for name in ("commutative", "associative") if facts[name]])


def intrinsic_signature(facts: Json) -> str:
    def components(count: int | None) -> str:
        return {0: "n", -1: "?", None: "none"}.get(count, str(count))

    words = [components(source) for source in facts["sources"]] + ["->", components(facts["dest"])]
    if facts["bit_size_of_source"] is not None:
        words.append(f"bits=source{facts['bit_size_of_source']}")
    elif facts["bit_sizes"]:
        words.append("bits=" + ",".join(map(str, sorted(facts["bit_sizes"]))))
    words += [name.removeprefix("can_") for name in ("can_eliminate", "can_reorder") if facts[name]]
    if facts["indices"]:
        names = [PRINTED_NAMES.get(name, name) for name in facts.get("index_names", [])]
        words.append("indices=" + (",".join(names) or str(facts["indices"])))
    return " ".join(words)


def without_index_names(signature: str) -> str:
    """Not every release names its indices, so signatures are compared by their number."""
    return re.sub(r"(?<=indices=)[a-z].*", lambda names: str(names[0].count(",") + 1), signature)


def read_table(text: str, known: list[Release]) -> dict[str, Entry]:
    table: dict[str, Entry] = {}
    entry = Entry()
    for line in text.splitlines():
        if line.startswith(" "):
            span, signature = line.split(maxsplit=1)
            ends = [parse_release(end) for end in span.rstrip("+").split("-")]
            first, last = ends[0], known[-1] if span.endswith("+") else ends[-1]
            for release in [first, last, *(release for release in known if first < release < last)]:
                entry.signatures[release] = signature
        elif line and not line.startswith("#"):
            name, _, description = line.partition(" ")
            entry = table[name] = Entry(description.strip())
    return table


def show_entry(name: str, entry: Entry, known: list[Release]) -> list[str]:
    lines = [f"{name}  {entry.description}".rstrip()]
    newest_first = sorted({*known, *entry.signatures}, reverse=True)
    for signature, group in groupby(newest_first, lambda it: without_index_names(entry.signatures.get(it, ""))):
        if not signature:
            continue
        releases = list(group)
        first, last = releases[-1], releases[0]
        end = "+" if last == known[-1] else "" if last == first else f"-{show_release(last)}"
        with_names = max((entry.signatures[release] for release in releases), key=len)
        lines.append(f"  {show_release(first) + end:<9} {with_names}")
    return lines


def merged(
    text: str, known: list[Release], imports: dict[Release, Json], show_signature: Callable[[Json], str]
) -> str:
    table = read_table(text, known)
    for release, opcodes in imports.items():
        for name in {*table, *opcodes}:
            signatures = table.setdefault(name, Entry()).signatures
            old = signatures.pop(release, "")
            if name in opcodes:
                new = show_signature(opcodes[name])
                signatures[release] = old if without_index_names(old) == new else new
    lines = [line for line in text.splitlines() if line.startswith("#")] + [""]
    for name, entry in sorted(table.items()):
        lines += show_entry(name, entry, sorted({*known, *imports}))
    return "\n".join(lines) + "\n"


def read_release(path: Path) -> tuple[Release, Json]:
    """From a checkout, or from the importer's answer that was kept as `mesa-VERSION.json`."""
    if path.suffix == ".json":
        return parse_release(path.stem.removeprefix("mesa-")), json.loads(path.read_text())
    if not (path / "VERSION").is_file():
        sys.exit(f"{path} has no VERSION. Name the top folder of a Mesa checkout")
    done = subprocess.run([sys.executable, IMPORTER, "tables", path / "src/compiler/nir"], stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.returncode)
    return parse_release(".".join((path / "VERSION").read_text().split(".")[:2])), json.loads(done.stdout)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("releases", nargs="+", type=Path, metavar="CHECKOUT", help="or a mesa-VERSION.json")
    parser.add_argument("--tables", type=Path, default=REPOSITORY / "compiler/ir/tables", help="the folder to update")
    parser.add_argument("--check", action="store_true", help="write nothing; fail if a table would change")
    arguments = parser.parse_args()

    releases = arguments.tables / "releases.txt"
    known = [parse_release(word) for word in releases.read_text().split()]
    files = dict(map(read_release, arguments.releases))
    wanted = {releases: "".join(show_release(release) + "\n" for release in sorted({*known, *files}))}
    for section, show_signature in (("alu", alu_signature), ("intrinsics", intrinsic_signature)):
        path = arguments.tables / f"{section}.txt"
        imports = {release: facts[section] for release, facts in files.items()}
        wanted[path] = merged(path.read_text(), known, imports, show_signature)

    stale = [path for path, text in wanted.items() if path.read_text() != text]
    for path in stale:
        print(f"{path.name} is out of date" if arguments.check else f"updated {path.name}")
        if not arguments.check:
            path.write_text(wanted[path])
    described = {line.partition(" ")[0] for line in (arguments.tables / "indices.txt").read_text().splitlines()}
    for index in sorted({it["printed"] for facts in files.values() for it in facts.get("indices", {}).values()} - described):
        print(f"indices.txt needs a row for {index}")
    return 1 if arguments.check and stale else 0


if __name__ == "__main__":
    sys.exit(main())
