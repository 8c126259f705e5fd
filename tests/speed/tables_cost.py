"""An edit with a checkout's tables, as a ratio to the same edit without them. The aim is at most 1.05.

usage: tables_cost.py PATH_TO_NIR_LSP CHECKOUT
"""
import os
import statistics
import sys

from huge_log import URI, Client, edit_milliseconds

ROUNDS = 30
# An edit times 20 versions.
VERSIONS = 20


def shader(instructions: int) -> str:
    """A third of it is intrinsics, on which the tables have the most to do."""
    lines = ["shader: MESA_SHADER_COMPUTE", "workgroup_size: 64, 1, 1", "impl main {", "block b0:"]
    lines.append("32 %0 = @load_local_invocation_index")
    for value in range(1, instructions):
        operations = ["@load_ssbo (%0, %{}) (access=none, align_mul=4, align_offset=0)", "iadd %{}, %0", "u2f32 %{}"]
        lines.append(f"32 %{value} = " + operations[value % 3].format(value - 1))
    lines.append(f"@store_ssbo (%{instructions - 1}, %0, %0) (wrmask=x, access=none, align_mul=4, align_offset=0)")
    return "\n".join([*lines, "block b1:", "}", ""])


def compare(server: str, checkout: str, instructions: int) -> None:
    """The two servers take turns, so that a busy machine slows both. Each round has new ones, at other addresses."""
    rounds = []
    for _ in range(ROUNDS):
        clients = [Client([server]), Client([server, "--mesa", checkout])]
        times = []
        for client in clients:
            client.open(URI, shader(instructions))
            client.diagnostics(URI, 1)
        for turn, client in enumerate([*clients, *reversed(clients)]):
            times.append(edit_milliseconds(client, instructions // 2, first_version=2 + turn * VERSIONS))
        rounds.append((min(times[0], times[3]), min(times[1], times[2])))
        for client in clients:
            client.close()
    ratio = statistics.median(loaded / plain for plain, loaded in rounds)
    plain = statistics.median(plain for plain, _ in rounds)
    print(f"an edit in {instructions:6} instructions  {plain:6.2f} ms, and {ratio:.3f}x that with the checkout's tables")


if __name__ == "__main__":
    os.environ.pop("NIR_LSP_MESA", None)
    for size in 2_000, 10_000:
        compare(sys.argv[1], sys.argv[2], size)
