"""`clean` on crawls, beside reading them with FastWARC and taking the text out with Resiliparse."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from benchmarks.support.measure import DEDUPSITE, PYTHON, print_comparisons

MADE_UP_FETCHES = 5000


def peer(paths: list[str]) -> None:
    """It runs on one core, and compares no pages."""
    from fastwarc.warc import ArchiveIterator, WarcRecordType
    from resiliparse.extract.html2text import extract_plain_text
    from resiliparse.parse.encoding import detect_encoding
    from resiliparse.parse.html import HTMLTree

    for path in paths:
        with open(path, "rb") as file:
            for record in ArchiveIterator(file, record_types=WarcRecordType.response):
                if "html" in (record.http_content_type or ""):
                    page = record.reader.read()
                    encoding = record.http_charset or detect_encoding(page) or "utf-8"
                    extract_plain_text(HTMLTree.parse_from_bytes(page, encoding), main_content=True)


def compare(name: str, paths: list[str], head: bool) -> None:
    theirs = [*PYTHON, "benchmarks.clean", "--peer", *paths]
    ours = {"`clean`": [*DEDUPSITE, "clean", *paths]}
    print_comparisons(name, ours, "FastWARC and Resiliparse", theirs, head=head)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("warcs", nargs="*", help="plain, or compressed with gzip")
    parser.add_argument("--peer", action="store_true", help="only run the peer")
    arguments = parser.parse_args()
    if arguments.peer:
        peer(arguments.warcs)
        return
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "crawl.warc.gz")).open("wb") as file:
            generator = [*PYTHON, "benchmarks.inputs.warcs", str(MADE_UP_FETCHES)]
            subprocess.run(generator, stdout=file, check=True)
        compare(f"{MADE_UP_FETCHES:,} made-up fetches", [str(path)], head=True)
    if arguments.warcs:
        compare("The given crawls", arguments.warcs, head=False)


if __name__ == "__main__":
    main()
