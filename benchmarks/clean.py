"""`clean` on a WARC, beside reading it with warcio and taking the text out with Resiliparse."""

import argparse
import subprocess

from benchmarks.support.measure import DEDUPSITE, PYTHON, measure, print_row
from benchmarks.support.servers import scratch_site


def peer(path: str) -> None:
    from resiliparse.extract.html2text import extract_plain_text
    from warcio.archiveiterator import ArchiveIterator

    with open(path, "rb") as file:
        for record in ArchiveIterator(file):
            if page := record.content_stream().read():
                extract_plain_text(page.decode(errors="replace"), main_content=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100_000)
    parser.add_argument("--peer", metavar="WARC", help="only run the peer, on this file")
    arguments = parser.parse_args()
    if arguments.peer:
        peer(arguments.peer)
        return
    names = ("clean, s", "Peak MB", "Kept", "Peer, s", "Ratio", "Import, s", "Jobs, s")
    print_row("Fetches", *names, "Peak MB", head=True)
    for count in (arguments.count // 10, arguments.count):
        with scratch_site() as home:
            with (path := home / "crawl.warc.gz").open("wb") as file:
                subprocess.run(
                    [*PYTHON, "benchmarks.inputs.warcs", str(count)], stdout=file, check=True
                )
            ours = measure(*DEDUPSITE, "clean", str(path))
            theirs = measure(*PYTHON, "benchmarks.clean", "--peer", str(path)).seconds
            measure(*DEDUPSITE, "work", "--until-idle")
            imported = measure(*DEDUPSITE, "dedup", str(path), "--collection=c").seconds
            run = measure(*DEDUPSITE, "work", "--until-idle")
        files = (f"{ours.seconds:.1f}", ours.megabytes, ours.lines, f"{theirs:.1f}")
        stored = (f"{imported:.1f}", f"{run.seconds:.1f}", run.megabytes)
        print_row(count, *files, f"{ours.seconds / theirs:.2f}", *stored)


if __name__ == "__main__":
    main()
