"""A 200 MB every-pass log in an editor: the first hover, an edit beside the same edit in that shader alone, and memory.

usage: huge_log.py PATH_TO_NIR_LSP
"""
import pathlib
import statistics
import sys
import time

SHARED = pathlib.Path(__file__).resolve().parents[2].parent / "shared"
sys.path.insert(0, str(SHARED / "tools"))
from lspclient import Client  # noqa: E402

URI = "file:///huge.log"
MEGABYTE = 1 << 20
PART = (SHARED / "corpus/logs/mesa-23.3-radv-every-pass.log").read_text()


def edit_milliseconds(client: Client, line: int, first_version: int = 2) -> float:
    """The median time from an edit on that line to its diagnostics."""
    times = []
    for version in range(first_version, first_version + 20):
        place = {"line": line, "character": 0}
        change = {"range": {"start": place, "end": place}, "text": " "}
        start = time.perf_counter()
        client.notify("textDocument/didChange", {"textDocument": {"uri": URI, "version": version}, "contentChanges": [change]})
        assert all(found["severity"] != 1 for found in client.diagnostics(URI, version))
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def repeated_log(megabytes: int) -> tuple[str, int]:
    """The log, repeated to that size, and the line of an instruction in its middle."""
    copies = megabytes * MEGABYTE // len(PART) + 1
    lines = PART.splitlines()
    row = next(index for index in range(len(lines) // 2, len(lines)) if "= iadd %" in lines[index])
    return PART * copies, copies // 2 * len(lines) + row


def main(server: str) -> None:
    log, line = repeated_log(200)
    lines = PART.splitlines()
    row = line % len(lines)

    client = Client([server])
    client.open(URI, log)
    sent = time.perf_counter()
    assert client.at("hover", URI, line, lines[row].rindex("%"))
    print(f"first hover, from the last byte sent  {time.perf_counter() - sent:.2f} s")
    client.diagnostics(URI, 1)
    print(f"all diagnostics                       {time.perf_counter() - sent:.2f} s")
    in_log, memory = edit_milliseconds(client, line), client.peak_megabytes()
    client.close()

    starts = [index for index, text in enumerate(lines) if text.startswith("shader: ")]
    first, end = max(start for start in starts if start < row), min(start for start in starts if start > row)
    client = Client([server])
    client.open(URI, "\n".join(lines[first:end]))
    client.diagnostics(URI, 1)
    alone = edit_milliseconds(client, row - first)
    client.close()
    print(f"an edit                               {in_log:.2f} ms, {in_log / alone:.1f}x that in the shader alone")
    print(f"peak memory                           {memory:.0f} MB, {memory * MEGABYTE / len(log):.1f}x the file")


if __name__ == "__main__":
    main(sys.argv[1])
