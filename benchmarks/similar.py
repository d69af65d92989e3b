"""`similar --keep 1` beside uro."""

import sys
from pathlib import Path

from benchmarks.measure import PYTHON, given_list, measure, print_table


def main() -> None:
    path, records = given_list(__doc__)
    uro = measure(str(Path(sys.executable).with_name("uro")), "-i", path)
    pairs = [
        (
            f"`similar --keep 1 --by {kind}`",
            measure(*PYTHON, "dedupsite", "similar", path, "--keep=1", f"--by={kind}"),
            "uro",
            uro,
        )
        for kind in ("params", "template")
    ]
    print_table(records, pairs)


if __name__ == "__main__":
    main()
