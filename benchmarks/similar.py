"""`similar --keep 1` beside uro."""

import sys
from pathlib import Path

from benchmarks.measure import PYTHON, Run, given_list, measure, print_table


def best_of_three(*command: str) -> Run:
    """These runs are so short that one would mostly measure what else the machine was doing."""
    return min(measure(*command) for _ in range(3))


def main() -> None:
    path, records = given_list(__doc__)
    uro = best_of_three(str(Path(sys.executable).with_name("uro")), "-i", path)
    pairs = [
        (
            f"`similar --keep 1 --by {kind}`",
            best_of_three(*PYTHON, "dedupsite", "similar", path, "--keep=1", f"--by={kind}"),
            "uro",
            uro,
        )
        for kind in ("params", "template")
    ]
    print_table(records, pairs)


if __name__ == "__main__":
    main()
