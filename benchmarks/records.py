"""`dedup --key` on JSON Lines beside pandas, and `neardup --against` as the larger side grows."""

import argparse
import json
import random
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support.measure import DEDUPSITE, PYTHON, Run, measure, median_run, print_row

PASSES = 3
_PANDAS = """
import sys, pandas
frame = pandas.read_json(sys.argv[1], lines=True).drop_duplicates(sys.argv[2])
frame.to_json(sys.stdout, orient="records", lines=True)
"""
_TEST_TEXTS, _WORDS = 2_000, 200


def write_products(path: Path, count: int) -> None:
    """About a third repeat an earlier product."""
    chance = random.Random(1)
    with path.open("w") as file:
        for number in range(count):
            product = chance.randrange(count * 8 // 7)
            record = {
                "sku": f"P-{product:08}",
                "url": f"https://shop{product % 50}.example.com/item/{product}",
                "title": f"Product {product} in size {product % 12}",
                "price": chance.randrange(100, 99_999) / 100,
                "meta": {"source": "crawl", "page": number // 40},
            }
            file.write(json.dumps(record) + "\n")


def by_processor_time(*command: str) -> Run:
    """Other work on the machine changes this far less than it does the time on the clock."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = measure(*command)
    return run._replace(seconds=sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def beside_pandas(path: Path, python: str) -> None:
    print_row("Key", "Ours, CPU s", "pandas, CPU s", "Our MB", "pandas' MB", "Kept", head=True)
    for key in ("sku", "url"):
        commands = (
            [*DEDUPSITE, "dedup", str(path), "--key", key],
            [python, "-c", _PANDAS, path, key],
        )
        turns = [[by_processor_time(*map(str, each)) for each in commands] for _ in range(PASSES)]
        ours, peer = (median_run(list(runs)) for runs in zip(*turns, strict=True))
        if ours.lines != peer.lines:
            sys.exit(f"we kept {ours.lines} records, and pandas {peer.lines}")
        seconds = (f"{run.seconds:.1f}" for run in (ours, peer))
        print_row(f"`{key}`", *seconds, ours.megabytes, peer.megabytes, ours.lines)


def against(folder: Path, count: int) -> None:
    def corpus(size: int) -> str:
        with (path := folder / f"{size}.jsonl").open("w") as file:
            make = [*PYTHON, "benchmarks.inputs.corpus", str(size), str(_WORDS)]
            subprocess.run(make, stdout=file, check=True)
        return str(path)

    print()
    print_row("Texts", "CPU s", "Peak MB", head=True)
    test = corpus(_TEST_TEXTS)
    for size in (count // 10, count):
        run = by_processor_time(*DEDUPSITE, "neardup", corpus(size), "--against", test, "--keep")
        print_row(size, f"{run.seconds:.1f}", run.megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--python", default=sys.executable, help="one that has pandas")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        write_products(path := Path(folder, "products.jsonl"), arguments.count)
        beside_pandas(path, arguments.python)
        against(Path(folder), arguments.count // 10)


if __name__ == "__main__":
    main()
