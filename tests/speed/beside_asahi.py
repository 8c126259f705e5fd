#!/usr/bin/env python3
"""beside_asahi.py BINARY FOLDER: our statistics for g13 beside those in the folder's `stats.tsv`."""
import csv
import pathlib
import subprocess
import sys

from beside_aco import print_closeness, print_totals


def statistics(binary: str, shader: pathlib.Path) -> dict[str, str]:
    done = subprocess.run([binary, "compile", "--target", "g13", "--emit", "stats", shader], text=True, capture_output=True, check=True)
    return {name: value for name, _, value in (line.partition(": ") for line in done.stdout.splitlines())}


def main(binary: str, folder: pathlib.Path) -> None:
    rows = csv.DictReader((folder / "stats.tsv").read_text().splitlines(), delimiter="\t")
    pairs = [(statistics(binary, folder / f"{row['shader']}.nir"), row) for row in rows]
    print_closeness([(int(ours["instructions"]), int(theirs["instructions"])) for ours, theirs in pairs])
    print_totals("registers", sum(int(ours["half registers"]) for ours, _ in pairs), sum(int(theirs["half_registers"]) for _, theirs in pairs))


if __name__ == "__main__":
    main(sys.argv[1], pathlib.Path(sys.argv[2]))
