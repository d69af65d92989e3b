"""`redirects OLD --to NEW` on made-up sites: its time, its memory and its mistakes."""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs.migrations import moved_pages, write_crawls
from benchmarks.support.measure import DEDUPSITE, measure, print_row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=int, nargs="?", default=100_000, help="on each side")
    count = parser.parse_args().pages * 10 // 9  # Each side lacks a tenth of them.
    print_row("Site", "Old pages", "Seconds", "Peak MB", "Moved", "Mapped", "Wrong", head=True)
    for size, chinese in ((count // 10, True), (count // 10, False), (count, False)):
        with TemporaryDirectory() as name:
            folder = Path(name)
            targets = write_crawls(moved_pages(size, chinese=chinese), folder)
            old, new, result = (str(folder / f"{each}.jsonl") for each in ("old", "new", "map"))
            run = measure(*DEDUPSITE, "redirects", old, "--to", new, "-o", result)
            with open(result, encoding="utf-8") as lines:
                found = [
                    row["to"] == targets[row["from"]] for row in map(json.loads, lines) if row["to"]
                ]
        counts = sum(map(bool, targets.values())), sum(found), len(found) - sum(found)
        print_row("Chinese" if chinese else "English", len(targets), *run[:2], *counts)


if __name__ == "__main__":
    main()
