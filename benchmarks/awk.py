"""`dedup` beside mawk, which compares lines as written, and its start-up beside uro's."""

import shutil
import sys
from pathlib import Path

from benchmarks.support.measure import DEDUPSITE, given_list, measure, median_run, print_row


def side_by_side(name: str, ours: list[str], peer: list[str], passes: int) -> None:
    """They take turns, so that a slow moment of the machine falls on both."""
    turns = [(measure(*ours), measure(*peer)) for _ in range(passes)]
    a, b = (median_run(list(runs)) for runs in zip(*turns, strict=True))
    seconds = (f"{run.seconds:.3f}" for run in (a, b))
    print_row(name, *seconds, f"{a.seconds / b.seconds:.2f}", a.megabytes, b.megabytes)


def main() -> None:
    path, records = given_list(__doc__)
    if not shutil.which("mawk"):
        sys.exit("mawk is not installed")
    (one := Path(path).with_name("one.txt")).write_text("https://example.com/a\n")
    uro = str(Path(sys.executable).with_name("uro"))
    print_row("Work", "Ours, s", "Peer, s", "Ours over theirs", "Our MB", "Peer's MB", head=True)
    side_by_side(f"{records:,} URLs", [*DEDUPSITE, "dedup", path], ["mawk", "!s[$0]++", path], 5)
    side_by_side("One URL", [*DEDUPSITE, "dedup", str(one)], [uro, "-i", str(one)], 21)


if __name__ == "__main__":
    main()
