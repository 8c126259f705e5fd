#!/usr/bin/env python3
"""search_cost.py BINARY BASELINE LOG...: the CPU time a pair of the search for a change of behaviour, beside a baseline's.

A search stops at its first find, so each time is divided by the pairs that this binary got to. A log may be compressed
with xz. Exits 1 if the ratio is above the limit.
"""
import json
import lzma
import pathlib
import resource
import subprocess
import sys
import tempfile

MAX_RATIO = 3


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def search(binary, log):
    """The CPU time of a search, and how many pairs it looked at."""
    before = cpu_seconds()
    done = subprocess.run([binary, "log", "--first-behaviour-change", "--format", "json", log], capture_output=True)
    result = json.loads(done.stdout)
    return cpu_seconds() - before, result["checked"] + len(result["undecided"])


def milliseconds_a_pair(costs):
    return 1000 * sum(seconds for seconds, _ in costs) / max(1, sum(pairs for _, pairs in costs))


def main(binary, baseline, *logs):
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as scratch:
        plain = pathlib.Path(scratch) / "passes.log"
        for log in map(pathlib.Path, logs):
            plain.write_bytes(lzma.decompress(log.read_bytes()) if log.suffix == ".xz" else log.read_bytes())
            ours.append(search(binary, plain))
            theirs.append(search(baseline, plain))
            columns = (f"{milliseconds_a_pair(costs[-1:]):7.1f} ms in {costs[-1][1]:4} pairs" for costs in (ours, theirs))
            print(f"{log.name:28}", " against ".join(columns), flush=True)
    ours, theirs = milliseconds_a_pair(ours), milliseconds_a_pair(theirs)
    print(f"{ours:.1f} ms a pair against {theirs:.1f}: {ours / theirs:.2f} times (limit {MAX_RATIO})")
    return ours > MAX_RATIO * theirs


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
