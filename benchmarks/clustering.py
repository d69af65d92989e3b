"""Clustering a stored list in all three kinds on MariaDB, beside its import and after 1% more."""

from pathlib import Path

from benchmarks.measure import PYTHON, Run, given_list, measure
from benchmarks.servers import scratch_site

_WORK = [*PYTHON, "dedupsite", "work", "--until-idle"]


def import_and_cluster(path: Path) -> tuple[Run, Run]:
    """An import only queues the clustering, which one worker then does alone."""
    imported = measure(*PYTHON, "dedupsite", "dedup", str(path), "--collection=benchmark")
    return imported, measure(*_WORK)


def main() -> None:
    path, count = given_list(__doc__)
    with scratch_site() as home:
        most, more = home / "most.txt", home / "more.txt"
        with open(path, "rb") as lines, most.open("wb") as first, more.open("wb") as second:
            for number, line in enumerate(lines):
                (first if number < count * 100 // 101 else second).write(line)
        measure(*_WORK)
        imported, clustered = import_and_cluster(most)
        added, again = import_and_cluster(more)
    rows = [
        (f"Import, {imported.lines:,} new URLs", imported, ""),
        ("Clustering", clustered, f"{clustered.seconds / imported.seconds:.2f} of the import"),
        (
            f"Clustering {added.lines:,} more",
            again,
            f"{again.seconds / clustered.seconds:.2f} of the first",
        ),
    ]
    print("| Run | Seconds | Peak MB | Time |\n|" + " --- |" * 4)
    for name, run, ratio in rows:
        print(f"| {name} | {run.seconds:.1f} | {run.megabytes:.0f} | {ratio} |")


if __name__ == "__main__":
    main()
