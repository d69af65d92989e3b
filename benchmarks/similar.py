"""`similar --keep 1` beside uro."""

import argparse
import sys
from pathlib import Path

from benchmarks.measure import PYTHON, measure, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", help="a plain list of URLs")
    path = parser.parse_args().list
    with open(path, "rb") as lines:
        records = sum(1 for _ in lines)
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
