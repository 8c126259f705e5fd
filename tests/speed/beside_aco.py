#!/usr/bin/env python3
"""beside_aco.py BINARY TARGET LOG.xz...: our code beside the driver's, for each shader that has a listing to itself.

Logs whose names differ only before the first hyphen are one sample in several languages. Two such shaders stand for
a shader before and after a change.
"""
import collections
import itertools
import lzma
import pathlib
import re
import subprocess
import sys

KINDS = {"waits": "s_wait(?!cnt_depctr|_alu)", "hazard waits": "s_waitcnt_depctr|s_wait_alu", "s_delay_alu": "s_delay_alu",
         "s_clause": "s_clause", "dual": "v_dual", "instructions": ""}
RAY_STAGES = ("RAYGEN", "ANY_HIT", "CLOSEST_HIT", "MISS", "INTERSECTION", "CALLABLE")


def listings(binary: str, target: str, log: pathlib.Path):
    """The stage, our instructions and the driver's."""
    shaders = re.split(r"(?m)^(?=shader: MESA_SHADER_)", lzma.decompress(log.read_bytes()).decode())[1:]
    codes = [re.findall(r"(?m)^\t(.*); \w{8}", shader) for shader in shaders]
    for index, (shader, theirs) in enumerate(zip(shaders, codes)):
        stage = re.match(r"shader: MESA_SHADER_(\w+)", shader)[1]
        is_merged = not theirs or index > 0 and not codes[index - 1]
        if is_merged or stage in RAY_STAGES:
            continue
        done = subprocess.run([binary, "compile", "--target", target, "-"], input=shader, text=True, capture_output=True, check=True)
        lines = (line.partition(";")[0].strip() for line in done.stdout.splitlines())
        yield stage, [line for line in lines if line and not line.endswith(":")], theirs


def allocated_vgprs(code: list[str], target: str) -> int:
    """In granules of wave64."""
    highest = max(map(int, re.findall(r"\bv(?:\[\d+:)?(\d+)", "\n".join(code))), default=0)
    granule = 8 if target == "gfx1030" else 12
    return (highest // granule + 1) * granule


def print_totals(name: str, ours: int, theirs: int) -> None:
    if theirs:
        print(f"{name}: {ours} against {theirs}, {ours / theirs:.2f} times")


def print_closeness(sizes: list[tuple[int, int]]) -> None:
    for share in 0.1, 0.15:
        close = sum(abs(ours - theirs) <= share * theirs for ours, theirs in sizes)
        print(f"within {share:.0%}: {close} of {len(sizes)}")


def main(binary: str, target: str, *logs: str) -> None:
    pairs, samples = [], collections.defaultdict(list)
    for log in map(pathlib.Path, logs):
        for stage, ours, theirs in listings(binary, target, log):
            pairs.append((ours, theirs))
            samples[log.name.partition("-")[2], stage].append((len(ours), len(theirs)))
    print_closeness([(len(ours), len(theirs)) for ours, theirs in pairs])
    sides = list(zip(*pairs))
    for kind, pattern in KINDS.items():
        print_totals(kind, *(sum(bool(re.match(pattern, line)) for code in side for line in code) for side in sides))
    print_totals("registers", *(sum(allocated_vgprs(code, target) for code in side) for side in sides))
    versions = (pair for sample in samples.values() for pair in itertools.combinations(sample, 2))
    changes = [(after[0] - before[0], after[1] - before[1]) for before, after in versions if abs(after[1] - before[1]) > 2]
    print(f"changes of three or more that go the same way: {sum(ours * theirs > 0 for ours, theirs in changes)} of {len(changes)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
