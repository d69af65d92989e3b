"""The memory of `neardup` and `suggest` on a file of many pages."""

import argparse
import os
import subprocess
from tempfile import NamedTemporaryFile

from benchmarks.support.measure import DEDUPSITE, PYTHON, measure, print_row

_WORDS = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1_000_000)
    count = parser.parse_args().count
    print_row("Pages", "File, MB", "Command", "Seconds", "Peak MB", head=True)
    for size in (count // 10, count):
        with NamedTemporaryFile("w", suffix=".jsonl") as file:
            # In a process of its own, since a child's peak memory counts that of its parent.
            make = [*PYTHON, "benchmarks.inputs.corpus", str(size), str(_WORDS)]
            subprocess.run(make, stdout=file, check=True)
            for command in ("neardup", "suggest"):
                run = measure(*DEDUPSITE, command, file.name)
                print_row(
                    size,
                    os.path.getsize(file.name) / 2**20,
                    f"`{command}`",
                    run.seconds,
                    run.megabytes,
                )


if __name__ == "__main__":
    main()
