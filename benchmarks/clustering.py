"""Clustering a stored collection of short documents on MariaDB, beside one a tenth the size."""

import argparse
import subprocess

from benchmarks.support.measure import DEDUPSITE, PYTHON, measure
from benchmarks.support.servers import scratch_site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=500_000)
    most, first = parser.parse_args().count, 0.0
    print("| Documents | Import, s | Clustering, s | Peak MB | Clusters | Time |\n|" + " --- |" * 6)
    # The smallest is not shown: it only has the kernels compiled.
    for count in (100, most // 10, most):
        with scratch_site() as home:
            with (path := home / "documents.jsonl").open("wb") as file:
                subprocess.run(
                    [*PYTHON, "benchmarks.inputs.corpus", str(count)], stdout=file, check=True
                )
            measure(*DEDUPSITE, "work", "--until-idle")
            imported = measure(*DEDUPSITE, "dedup", str(path), "--collection=c")
            run = measure(*DEDUPSITE, "work", "--until-idle")
            clusters = measure(*DEDUPSITE, "neardup", "--collection=c").lines
        if count > 100:
            first = first or run.seconds
            print(
                f"| {count:,} | {imported.seconds:.1f} | {run.seconds:.1f} | {run.megabytes:.0f} "
                f"| {clusters:,} | {run.seconds / first:.1f} |"
            )


if __name__ == "__main__":
    main()
