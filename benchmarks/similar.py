"""`similar --keep 1` beside uro."""

import sys
from pathlib import Path

from benchmarks.support.measure import DEDUPSITE, Run, given_list, measure, print_row


def best_of_three(*command: str) -> Run:
    """These runs are so short that one would mostly measure what else the machine was doing."""
    return min(measure(*command) for _ in range(3))


def main() -> None:
    path, records = given_list(__doc__)
    uro = best_of_three(str(Path(sys.executable).with_name("uro")), "-i", path)
    print_row("Run", "Records/s", "Peak MB", "Printed", "Ours over theirs", head=True)
    for kind in ("params", "template"):
        run = best_of_three(*DEDUPSITE, "similar", path, "--keep=1", f"--by={kind}")
        name, ratio = f"`similar --keep 1 --by {kind}`", f"{run.seconds / uro.seconds:.2f}"
        print_row(name, records / run.seconds, run.megabytes, run.lines, ratio)
    print_row("uro", records / uro.seconds, uro.megabytes, uro.lines, "")


if __name__ == "__main__":
    main()
