#!/usr/bin/env python3
"""diff_cost.py BINARY A B: the CPU time of `diff` beside that of `check` on both runs, and its memory beside their size.

A and B are folders of logs compressed with xz. They are repeated until each run has 10,000 shaders. Exits 1 if a ratio is
above its limit.
"""
import lzma
import math
import pathlib
import sys
import tempfile

from verify_cost import measure

SHADERS = 10_000
SMALLER_BY = 10
MAX_TIME_RATIO = 2
MAX_MEMORY_RATIO = 1.5
DIFFERENT = 1


def unpack(folder: str, into: pathlib.Path) -> list[pathlib.Path]:
    into.mkdir()
    for log in pathlib.Path(folder).glob("*.xz"):
        (into / log.stem).write_bytes(lzma.decompress(log.read_bytes()))
    return sorted(into.iterdir())


def repeat(logs: list[pathlib.Path], times: int, into: pathlib.Path) -> pathlib.Path:
    for number in range(times):
        (into / str(number)).mkdir(parents=True)
        for log in logs:
            (into / str(number) / log.name).hardlink_to(log)
    return into


def main(binary: str, *folders: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        runs = [unpack(folder, pathlib.Path(scratch, side)) for side, folder in zip("ab", folders)]
        shaders = min(sum(log.read_text().count("shader: MESA_SHADER_") for log in logs) for logs in runs)
        times = math.ceil(SHADERS / shaders)
        small, large = (
            [repeat(logs, count, pathlib.Path(scratch, f"{side}{count}")) for side, logs in zip("ab", runs)]
            for count in (times // SMALLER_BY, times)
        )
        checks = [measure(binary, "check", *sorted(run.glob("*/*"))) for run in large]
        (_, _, few), (status, diff, many) = (measure(binary, "diff", *pair) for pair in (small, large))
    if status != DIFFERENT or any(status for status, _, _ in checks):
        sys.exit("`check` must accept both runs, and `diff` must tell them apart")
    check = sum(seconds for _, seconds, _ in checks)
    print(f"diff of {times * shaders} shaders a run: {diff:.1f} s against {check:.1f} s, "
          f"{diff / check:.2f} times check (limit {MAX_TIME_RATIO})")
    print(f"diff's memory: {few >> 10} MiB for a tenth of them, and {many >> 10} MiB for all: "
          f"{many / few:.2f} times (limit {MAX_MEMORY_RATIO})")
    return diff > MAX_TIME_RATIO * check or many > MAX_MEMORY_RATIO * few


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 else __doc__)
