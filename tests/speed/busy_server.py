"""An editor beside heavy work: edits during four searches of a 100 MB log, the memory after closing it, and an 8 MB line.

usage: busy_server.py PATH_TO_NIR_LSP [MEGABYTES]
"""
import pathlib
import sys
import time

from huge_log import MEGABYTE, URI, Client, edit_milliseconds, repeated_log

SEARCHES = 4


def resident_megabytes(client: Client) -> float:
    status = pathlib.Path(f"/proc/{client.process.pid}/status").read_text()
    return int(status.split("VmRSS:")[1].split()[0]) / 1024


def beside_searches(server: str, megabytes: int) -> None:
    text, line = repeated_log(megabytes)
    client = Client([server])
    client.open(URI, text)
    client.diagnostics(URI, 1)
    alone = edit_milliseconds(client, line)
    search = {"command": "nir.firstBehaviourChange", "arguments": [{"uri": URI}]}
    ids = [f"search {number}" for number in range(SEARCHES)]
    for search_id in ids:
        client.send(id=search_id, method="workspace/executeCommand", params=search)
    beside = edit_milliseconds(client, line, first_version=100)
    print(f"an edit during {SEARCHES} searches             {beside:.2f} ms, {beside / alone:.1f}x that with none")

    for search_id in ids:
        client.notify("$/cancelRequest", {"id": search_id})
    held = resident_megabytes(client)
    client.notify("textDocument/didClose", {"textDocument": {"uri": URI}})
    deadline = time.monotonic() + 30
    while resident_megabytes(client) > held / 3 and time.monotonic() < deadline:
        time.sleep(1)
    print(f"memory after closing                  {resident_megabytes(client):.0f} MB, from {held:.0f} MB")
    client.close()


def seconds_to_answer(server: str, text: str) -> float:
    """From opening `text` to its diagnostics, its tokens and a hover at its end."""
    client = Client([server])
    start = time.perf_counter()
    client.open(URI, text)
    client.diagnostics(URI, 1)
    end = {"line": text.count("\n"), "character": len(text)}
    client.at("hover", URI, **end)
    client.request("textDocument/semanticTokens/range", {"textDocument": {"uri": URI}, "range": {"start": {**end, "character": 0}, "end": end}})
    seconds = time.perf_counter() - start
    client.close()
    return seconds


def long_line(server: str) -> None:
    line = seconds_to_answer(server, "32 %1 = vec4 " + "%0, " * (2 * MEGABYTE) + "%0")
    log = seconds_to_answer(server, repeated_log(8)[0])
    print(f"an 8 MB line                          {line:.2f} s, {line / log:.1f}x an 8 MB log")


if __name__ == "__main__":
    beside_searches(sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 100)
    long_line(sys.argv[1])
