"""How right `clean` is on labelled crawls, beside only following redirects and canonicals.

Each folder has a `crawl.warc*`, and a `truth.jsonl` with each URL's `url`, `page` (null if it is
none), `content`, and `either` if it is not to be scored.
"""

import json
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from benchmarks.support.measure import DEDUPSITE, print_row
from dedupsite.readers import read_batches

Label = dict[str, Any]


def cleaned(crawl: Path, purpose: str) -> set[str]:
    command = [*DEDUPSITE, "clean", str(crawl), f"--for={purpose}"]
    return set(subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).split())


def declared_pages(crawl: Path) -> set[str]:
    """The peer: it drops each URL that redirects to another fetched one, or names it canonical."""
    targets: dict[str, str] = {}
    with crawl.open("rb") as file:
        for batch in read_batches(file, texts=False, responses=True):
            for index, detail in batch.details.items():
                if response := detail.response:
                    url = batch.texts[index]
                    targets[url] = urljoin(url, response.redirect or response.canonical)
    return {url for url, target in targets.items() if target == url or target not in targets}


def lost_and_left(labels: list[Label], kept: Collection[str]) -> tuple[int, int]:
    """Return the pages with no kept URL, and the kept URLs beyond one for each page."""
    sure = [label for label in labels if label["page"] and not label.get("either")]
    having = {label["page"] for label in labels if label["url"] in kept}
    staying = [label["page"] for label in sure if label["url"] in kept]
    return len({label["page"] for label in sure} - having), len(staying) - len(set(staying))


def main() -> None:
    if not sys.argv[1:]:
        print("It needs labelled crawls: give --crawl FOLDER.")
        return
    names = ("Copies", "Left", "Pages lost", "Peer: left", "Lost", "Content pages", "Lost")
    print_row("Crawl", *names, "Other URLs kept", head=True)
    for folder in map(Path, sys.argv[1:]):
        crawl, lines = next(folder.glob("crawl.warc*")), (folder / "truth.jsonl").read_bytes()
        labels = [label for label in map(json.loads, lines.splitlines()) if not label.get("extra")]
        copies = lost_and_left(labels, {label["url"] for label in labels})[1]
        ours, peers = (
            lost_and_left(labels, urls) for urls in (cleaned(crawl, "pages"), declared_pages(crawl))
        )
        content = [label for label in labels if label["content"]]
        pages = len({label["page"] for label in content if not label.get("either")})
        kept = cleaned(crawl, "content")
        lost = lost_and_left(content, kept)[0]
        others = sum(label["url"] in kept and not label.get("either") for label in labels)
        print_row(
            folder.name, copies, *ours[::-1], *peers[::-1], pages, lost, others - pages + lost
        )


if __name__ == "__main__":
    main()
