"""A stored list at its full length, at a tenth and at a hundredth: the jobs, and then the pages."""

from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from benchmarks.support import pages
from benchmarks.support.measure import DEDUPSITE, Run, given_list, measure, print_row
from benchmarks.support.servers import scratch_site, stored_bytes, use_site

_WORK = [*DEDUPSITE, "work", "--until-idle"]


def cut(path: str, start: int, stop: int, target: Path) -> str:
    with open(path, "rb") as lines, target.open("wb") as file:
        file.writelines(islice(lines, start, stop))
    return str(target)


def store(path: str) -> dict[str, Run]:
    """An import only queues the analysis and the clustering, which one worker does alone."""
    imported = measure(*DEDUPSITE, "dedup", path, "--collection=benchmark")
    return {"Import": imported, "Clustering": measure(*_WORK)}


def main() -> None:
    path, count = given_list(__doc__)
    # The last eleventh is kept back, to be added to the stored lists.
    full = count * 10 // 11
    sizes, homes, runs, stored = (full // 100, full // 10, full), [], [], []
    with ExitStack() as sites:
        for size in sizes:
            homes.append(home := sites.enter_context(scratch_site()))
            measure(*_WORK)
            runs.append(store(cut(path, 0, size, home / "list.txt")))
            for name in ("text", "csv"):
                export = measure(*DEDUPSITE, "export", "benchmark", f"--format={name}")
                runs[-1][f"Export as {name}"] = export
            stored.append((stored_bytes("catalog") / size, stored_bytes("review") / size))

        (_, tenth, whole), labels = runs, [f"{size:,}" for size in sizes[1:]]
        seconds, peaks = ([f"{unit} at {n}" for n in labels] for unit in ("Seconds", "MB"))
        print_row("Job", *seconds, "Ratio", *peaks, "Ratio", head=True)
        for name, b in whole.items():
            a = tenth[name]
            times = (f"{value:.1f}" for value in (a.seconds, b.seconds, b.seconds / a.seconds))
            print_row(name, *times, a.megabytes, b.megabytes, f"{b.megabytes / a.megabytes:.2f}")
        print()
        print_row("Lines", "New URLs", "Bytes a line: records", "Clusters", head=True)
        for size, run, figures in zip(sizes, runs, stored, strict=True):
            print_row(size, run["Import"].lines, *figures)

        use_site(homes[1])
        more = store(cut(path, full, full + sizes[0] // 10, homes[1] / "more.txt"))["Clustering"]
        share = more.seconds / tenth["Clustering"].seconds
        print(f"\nClustering 1% more than {labels[0]} takes {share:.2f} of the first time.\n")
        pages.compare(homes[0], homes[2])
        print()
        pages.during_import(homes[2], cut(path, full, count, homes[2] / "more.txt"))


if __name__ == "__main__":
    main()
