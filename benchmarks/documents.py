"""`documents` beside trafilatura: their time, the template text left and the main text lost.

Neither program judges the other. A line is the template's if half of the crawl's different pages
show it, and it is not in the page's title. A paragraph, a piece of code or a cell is a page's own
if no page with another title shows it. Both are counted on the pages that `documents` prints.
"""

import argparse
import json
import random
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import detect_encoding
from resiliparse.parse.html import HTMLTree
from warcio.archiveiterator import ArchiveIterator

from benchmarks.inputs.warcs import WORDS
from benchmarks.support.measure import DEDUPSITE, PYTHON, measure, print_row

MIN_TEMPLATE_CHARACTERS, MIN_OWN_CHARACTERS = 12, 40  # Shorter texts are found by chance.


class Shown(NamedTuple):
    title: str
    lines: set[str]
    paragraphs: set[str]


def html_pages(path: str) -> Iterator[tuple[str, bytes]]:
    with open(path, "rb") as file:
        for record in ArchiveIterator(file):
            http = record.http_headers if record.rec_type == "response" else None
            if http and http.get_statuscode() == "200" and "html" in http.get("Content-Type", ""):
                yield (
                    record.rec_headers["WARC-Target-URI"].strip("<>"),
                    record.content_stream().read(),
                )


def peer(path: str, output: str) -> None:
    from trafilatura import extract

    with open(output, "w", encoding="utf-8") as file:
        for url, page in html_pages(path):
            file.write(json.dumps({"url": url, "text": extract(page) or ""}) + "\n")


def squeezed(text: str) -> str:
    """Only letters and digits count, since the two programs space and mark text differently."""
    return "".join(filter(str.isalnum, text))


def shown_on(page: bytes) -> Shown:
    tree: Any = HTMLTree.parse_from_bytes(
        page, detect_encoding(page, from_html_meta=True) or "utf-8"
    )
    lines = extract_plain_text(tree, alt_texts=False, list_bullets=False).split("\n")
    elements = tree.document.query_selector_all("p, pre, td") if tree.body else ()
    leaves = (each for each in elements if not each.query_selector("p, pre, td, div, script, a"))
    return Shown(
        tree.title or "", {*map(squeezed, lines)}, {squeezed(each.text) for each in leaves}
    )


def faults(path: str, outputs: list[dict[str, str]]) -> Iterator[tuple[float, float]]:
    """Yield each program's share of pages with template text, and of own text that it lost."""
    pages = {url: shown_on(page) for url, page in html_pages(path)}
    titles = defaultdict[str, set[str]](set)
    for page in pages.values():
        for text in page.lines | page.paragraphs:
            titles[text].add(page.title)
    count = len({page.title for page in pages.values()})
    template = [
        t
        for t, own in titles.items()
        if 2 * len(own) >= max(count, 6) and len(t) >= MIN_TEMPLATE_CHARACTERS
    ]
    urls = [url for url in outputs[0] if url in pages]
    for texts in outputs:
        sizes, with_template = Counter[bool](), 0
        for url in urls:
            lines = {*map(squeezed, texts.get(url, "").split("\n"))}
            text, title = squeezed(texts.get(url, "")), squeezed(pages[url].title)
            with_template += any(line in lines and line not in title for line in template)
            for own in pages[url].paragraphs:
                if len(own) >= MIN_OWN_CHARACTERS and len(titles[own]) == 1:
                    sizes[own in text] += len(own)
        yield with_template / max(len(urls), 1), sizes[False] / max(sizes.total(), 1)


def beside_the_peer(path: str, folder: Path) -> None:
    files = [str(folder / name) for name in ("ours.jsonl", "theirs.jsonl")]
    ours = measure(*DEDUPSITE, "documents", path, "-o", files[0]).seconds
    theirs = measure(*PYTHON, "benchmarks.documents", path, "--peer", files[1]).seconds
    outputs = [
        {row["url"]: row["text"] for row in map(json.loads, Path(file).read_bytes().splitlines())}
        for file in files
    ]
    shares = (
        " / ".join(f"{own:.1%}" for own in pair)
        for pair in zip(*faults(path, outputs), strict=True)
    )
    name = "made up" if Path(path).parent == folder else "/".join(Path(path).parts[-2:])
    print_row(name, len(outputs[0]), *shares, f"{ours:.1f} / {theirs:.1f}", f"{theirs / ours:.1f}")


def many_pages(count: int, folder: Path) -> None:
    chance = random.Random(1)
    with (path := folder / "many.jsonl").open("w", encoding="utf-8") as file:
        for n in range(count):
            words = " ".join(chance.choices(WORDS, k=60))
            page = f"<title>Story {n}</title><nav><a href=/>Home</a></nav>"
            page += f"<main><h1>Story {n}</h1><p>{words}</main>"
            row = {"url": f"https://example.org/story/{n}", "status": 200, "html": page}
            file.write(json.dumps(row) + "\n")
    run = measure(*DEDUPSITE, "documents", str(path))
    print(f"\n{run.lines:,} documents of one site: {run.seconds:.0f} s, {run.megabytes:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "warcs", nargs="*", metavar="WARC", help="plain or gzipped; default: made up"
    )
    parser.add_argument("--pages", type=int, default=1_000_000, help="for the memory; 0 for none")
    parser.add_argument("--peer", metavar="OUTPUT", help="only run the peer")
    arguments = parser.parse_args()
    if arguments.peer:
        peer(arguments.warcs[0], arguments.peer)
        return
    print_row(
        "Crawl",
        "Documents",
        "With template",
        "Own text lost",
        "Seconds",
        "Times as fast",
        head=True,
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        if not arguments.warcs:
            with (made_up := folder / "made-up.warc.gz").open("wb") as file:
                subprocess.run(
                    [*PYTHON, "benchmarks.inputs.warcs", "2000"], stdout=file, check=True
                )
        for path in arguments.warcs or [str(made_up)]:
            beside_the_peer(path, folder)
        if arguments.pages:
            many_pages(arguments.pages, folder)


if __name__ == "__main__":
    main()
