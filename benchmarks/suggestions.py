"""How well rules are learned from made-up crawls, and how the job's time grows with their size."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from benchmarks.inputs.crawls import Crawl, generate
from benchmarks.support.measure import DEDUPSITE, PYTHON, measure
from benchmarks.support.servers import scratch_site
from filters import load_rules

_ASK = """
from dedupsite.catalog.models import Collection
from dedupsite.review.suggestions.search import request_search
request_search(Collection.objects.get().pk)
"""


def written(crawl: Crawl, folder: str) -> str:
    path = Path(folder, "crawl.jsonl")
    path.write_text("".join(json.dumps(record) + "\n" for record in crawl.records))
    return str(path)


def quality(seeds: list[int]) -> None:
    print("\n| Seed | Documents | Harmless | Proposed | Traps | Proposed |\n|" + " --- |" * 6)
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            path, saved = written(crawl := generate(seed), folder), f"{folder}/rules.json"
            measure(*DEDUPSITE, "suggest", path, "--save", saved)
            found, fooled = crawl.score(load_rules(saved))
        cells = seed, len(crawl.records), len(crawl.harmless), found, len(crawl.traps), fooled
        print("| " + " | ".join(f"{cell:,}" for cell in cells) + " |")


def growth() -> None:
    """The hosts stay ten, and each grows, so that a cost by pairs would show."""
    print("| Documents | Seconds | Peak MB | Time |\n|" + " --- |" * 4)
    first = 0.0
    for scale in (4, 40):
        with scratch_site() as home:
            with (path := home / "crawl.jsonl").open("wb") as file:
                command = [*PYTHON, "benchmarks.inputs.crawls", "1", "10", str(scale)]
                subprocess.run(command, stdout=file, check=True)
            count = measure(*DEDUPSITE, "dedup", str(path), "--collection=c").lines
            measure(*DEDUPSITE, "work", "--until-idle")
            measure(*DEDUPSITE, "shell", "--command", _ASK)
            run = measure(*DEDUPSITE, "work", "--until-idle")
        first = first or run.seconds
        print(
            f"| {count:,} | {run.seconds:.1f} | {run.megabytes:.0f} | {run.seconds / first:.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="*", default=[101, 102, 103, 104, 105])
    seeds = parser.parse_args().seeds
    growth()  # First, since a child's peak memory counts that of this process when it forks.
    quality(seeds)


if __name__ == "__main__":
    main()
