"""A repeated `opt --call`, as a ratio to our own `opt -p opt_dce` on the same shader. The aim is at most 20.

usage: call_cost.py PATH_TO_NIR_LSP MESA_BUILD SHADER...
"""
import os
import statistics
import subprocess
import sys
import time

ROUNDS = 15


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def compare(binary: str, build: str, shader: str) -> None:
    """The two take turns, so that a busy machine slows both."""
    own = [binary, "opt", "-p", "opt_dce", shader]
    real = [binary, "--mesa", build, "opt", "--call", "nir_opt_dce(nir)", shader]
    changes = subprocess.run([*real, "--diff"], check=True, capture_output=True).stdout
    rounds = [(seconds(own), seconds(real)) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds))
    checked = "with equiv on the result" if changes else "which changes nothing"
    print(f"{os.path.basename(shader):24} ours {ours * 1000:5.1f} ms, and {theirs / ours:5.1f}x that for the call, {checked}")


if __name__ == "__main__":
    os.environ.pop("NIR_LSP_MESA", None)
    for path in sys.argv[3:]:
        compare(sys.argv[1], sys.argv[2], path)
