#!/usr/bin/env python3
"""Checks that each relative link and anchor of the manual leads somewhere, and so does each page that the code names."""

import collections
import re
import subprocess
import sys

from pages import ROOT, Page, manual, read


def anchors(page: Page) -> set[str]:
    """As GitHub makes them."""
    titles = [match[1] for line in page.prose if (match := re.fullmatch(r"#+ (.*)", line.text))]
    counts = collections.Counter(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles)
    return {f"{anchor}-{repeat}" if repeat else anchor for anchor, count in counts.items() for repeat in range(count)}


def links(page: Page) -> list[tuple[int, str]]:
    found = []
    for line in page.prose:
        without_code = re.sub(r"``.*?``|`[^`]*`", "", line.text)
        found += [(line.number, target) for target in re.findall(r"\]\(([^)]*)\)", without_code) if "://" not in target]
    return found


def broken_links(page: Page) -> list[str]:
    faults = []
    for number, target in links(page):
        name, _, anchor = target.partition("#")
        path = page.path.parent / name if name else page.path
        if not path.exists():
            faults.append(f"{page.at(number)}: there is no {name}")
        elif anchor and anchor not in anchors(read(path, path.read_text())):
            faults.append(f"{page.at(number)}: {path.name} has no heading #{anchor}")
    return faults


def unlinked_pages(pages: list[Page]) -> list[str]:
    linked = {(page.path.parent / target.partition("#")[0]).resolve() for page in pages for _, target in links(page)}
    return [f"{page.at(1)}: no page links here" for page in pages[1:] if page.path not in linked]


def broken_mentions() -> list[str]:
    command = ["git", "grep", "-InoE", r"docs/[a-z/-]+\.md"]
    mentions = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()
    return [f"{mention} is not there" for mention in mentions if not (ROOT / mention.rpartition(":")[2]).exists()]


def main() -> None:
    pages = manual()
    faults = [fault for page in pages for fault in broken_links(page)] + unlinked_pages(pages) + broken_mentions()
    print(f"{sum(len(links(page)) for page in pages)} links in {len(pages)} pages; {len(faults)} faults")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
