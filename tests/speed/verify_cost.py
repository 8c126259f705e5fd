#!/usr/bin/env python3
"""verify_cost.py BINARY LOG...: the CPU time of `verify` beside that of `equiv`, and its memory beside the number of files.

`equiv` compares each shader with itself, which is the least that it can cost. Only programs that both decide count. A log
may be compressed with xz. Exits 1 if a ratio is above its limit.
"""
import json
import lzma
import os
import pathlib
import subprocess
import sys
import tempfile

MAX_TIME_RATIO = 5
MAX_MEMORY_RATIO = 1.5
FEW_FILES, MANY_FILES = 32, 512


def measure(*command):
    """The exit status, the CPU seconds and the peak memory in KiB."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss


def costs(binary, log):
    """For each verified program of a log, the seconds of `verify` and of `equiv`."""
    answers = json.loads(subprocess.run([binary, "verify", "--format", "json", log], capture_output=True).stdout)
    for shaders in (program["shaders"] for program in answers["programs"] if program["verdict"] == "same"):
        compared = [measure(binary, "equiv", "--shader", shader, log, log) for shader in shaders]
        if all(status == 0 for status, _, _ in compared):
            yield measure(binary, "verify", "--shader", shaders[0], log)[1], sum(seconds for _, seconds, _ in compared)


def main(binary, *logs):
    with tempfile.TemporaryDirectory() as scratch:
        plain = [pathlib.Path(scratch, f"{number}.log") for number in range(len(logs))]
        for log, copy in zip(map(pathlib.Path, logs), plain):
            copy.write_bytes(lzma.decompress(log.read_bytes()) if log.suffix == ".xz" else log.read_bytes())
        pairs = [pair for log in plain for pair in costs(binary, log)]
        small = min(plain, key=lambda log: log.stat().st_size)
        few, many = (measure(binary, "verify", *[small] * count)[2] for count in (FEW_FILES, MANY_FILES))
    verify, equiv = map(sum, zip(*pairs))
    ratios = sorted(ours / theirs for ours, theirs in pairs)
    print(f"{len(pairs)} programs: {verify:.1f} s against {equiv:.1f} s, {verify / equiv:.2f} times (limit {MAX_TIME_RATIO}); "
          f"median {ratios[len(ratios) // 2]:.2f}, highest {ratios[-1]:.2f}")
    print(f"{few >> 10} MiB for {FEW_FILES} files, and {many >> 10} MiB for {MANY_FILES}: {many / few:.2f} times (limit {MAX_MEMORY_RATIO})")
    return verify > MAX_TIME_RATIO * equiv or many > MAX_MEMORY_RATIO * few


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
