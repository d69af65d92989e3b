"""How much longer each command and job takes on ten times the input, for awkward shapes too."""

import argparse
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs.shapes import SHAPES
from benchmarks.support.measure import DEDUPSITE, print_row
from benchmarks.support.servers import scratch_site

_ON_FILES = {
    "`dedup`": "dedup FILE",
    "`dedup --report`": "dedup FILE --preset=aggressive --report=/dev/null",
    **{
        f"`similar`, {k}": f"similar FILE --keep=1 --by={k}"
        for k in ("params", "template", "variant", "simhash")
    },
    "`clean`": "clean FILE",
    "`clean`, endpoints": "clean FILE --for=endpoints",
    "`compare`": "compare FILE FILE",
    "`traps`": "traps FILE",
    "`suggest`": "suggest FILE",
}
# In this order, on one collection.
_STORED = {
    "Import": "dedup FILE --collection=NAME",
    "Analysis and `export`": "export NAME",
    "Clustering": "work --until-idle",
    "Audit": "export NAME --what=audit",
    "Report": "export NAME --what=report",
    "Changing rules": "rules NAME --preset=aggressive --apply",
    "Removing": "remove NAME FILE",
}


def seconds_of(command: str, path: Path) -> float:
    words = command.replace("NAME", path.stem).split()
    words = [str(path) if word == "FILE" else word for word in words]
    started = time.perf_counter()
    run = subprocess.run(
        [*DEDUPSITE, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    if run.returncode:
        raise SystemExit(f"{command} failed on {path.name}: {run.stderr}")
    return time.perf_counter() - started


def cells(command: str, lists: dict[str, list[Path]]) -> Iterator[str]:
    for short, long in lists.values():
        few, many = seconds_of(command, short), seconds_of(command, long)
        yield f"{many / few:.1f} ({many:.1f} s)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lines", type=int, nargs="?", default=200_000)
    sizes = (lines := parser.parse_args().lines) // 10, lines
    with scratch_site() as home:
        os.chdir(home)
        lists: dict[str, list[Path]] = {name: [] for name in SHAPES}
        for number, (name, shape) in enumerate(SHAPES.items()):
            for size in sizes:
                lists[name].append(path := Path(f"list-{number}-{size}.txt"))
                path.write_text("".join(f"{url}\n" for url in shape(size)))
        subprocess.run([*DEDUPSITE, "migrate"], stdout=subprocess.DEVNULL, check=True)
        print_row("Work", *SHAPES, head=True)
        for name, command in (_ON_FILES | _STORED).items():
            print_row(name, *cells(command, lists))


if __name__ == "__main__":
    main()
