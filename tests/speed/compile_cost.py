#!/usr/bin/env python3
"""compile_cost.py FOLDER TARGET BINARY [OLDER_BINARY]: the CPU time and the peak memory of `compile` on each shape.

`cargo run -p nir-benchmark --example shapes FOLDER` writes the shaders. Exits 1 if a figure is above its limit.
"""
import pathlib
import sys

from verify_cost import measure

SMALL, LARGE = 50_000, 500_000
MAX_MEGABYTES = 1000
MAX_SLOWDOWN = 1.5


def cost(binary: str, target: str, shader: pathlib.Path) -> tuple[float, int]:
    """The CPU seconds and the megabytes."""
    status, seconds, kibibytes = measure(binary, "compile", "--target", target, shader)
    if status:
        sys.exit(f"{binary} refuses {shader}")
    return seconds, kibibytes * 1024 // 1_000_000


def main(folder: str, target: str, binary: str, older: str | None = None) -> bool:
    is_over, seconds_now, seconds_before = False, 0.0, 0.0
    for small in sorted(pathlib.Path(folder).glob(f"*.{SMALL}.nir")):
        shape = small.name.partition(".")[0]
        small_seconds, _ = cost(binary, target, small)
        seconds, megabytes = cost(binary, target, small.with_name(f"{shape}.{LARGE}.nir"))
        row = f"{shape:10} {seconds:5.1f} s, {seconds / small_seconds:4.1f} times the smaller's, {megabytes:4} MB"
        is_over |= megabytes > MAX_MEGABYTES
        if older:
            before, _ = cost(older, target, small)
            row += f"; the smaller takes {small_seconds / before:.2f} times as long as before"
            seconds_now, seconds_before = seconds_now + small_seconds, seconds_before + before
        print(row, flush=True)
    if older:
        print(f"in all, {seconds_now / seconds_before:.2f} times as long as before (limit {MAX_SLOWDOWN})")
    return is_over or bool(older) and seconds_now > MAX_SLOWDOWN * seconds_before


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (4, 5) else __doc__)
