"""Runs the benchmarks one after another, each beside its peers, and prints their tables."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.support.measure import PYTHON
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of
from dedupsite.dedup.keys import canonical_batch
from dedupsite.readers import ReadOptions
from dedupsite.stack.mysql import cache_megabytes, server_program
from dedupsite.stack.programs import StackError
from filters.rules import Rules

# The lines that each takes from the generator. Those with none make their own input.
BENCHMARKS = {
    "lists": 300_000,
    "dedup": 1_000_000,
    "scale": 11_000_000,
    "find": 1_100_000,
    "traps": 1_000_000,
    "api": 200_000,
    "clean": 0,
    "pages": 0,
    "migration": 0,
    "analysis": 0,
    "texts": 0,
    "text_filter": 0,
    "clustering": 0,
    "documents": 0,
    "growth": 0,
    "memory": 0,
    "workers": 0,
    "stack": 0,
    "suggestions": 0,
    "filters": 0,
    "queues": 0,
    "readers": 0,
    "records": 0,
}


def parsed_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run benchmark", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(BENCHMARKS)}; or else all")
    urls = parser.add_mutually_exclusive_group()
    urls.add_argument(
        "--list",
        action="append",
        metavar="PATH",
        help="a file or folder of real URLs, in any format that `dedup` reads; repeatable",
    )
    urls.add_argument("--lines", type=int, metavar="N", help="the length of the generated lists")
    parser.add_argument("--texts", metavar="PATH", help="JSON Lines with text, group and lang")
    parser.add_argument(
        "--crawl",
        action="append",
        metavar="FOLDER",
        help="a labelled crawl, for `pages`; repeatable",
    )
    parser.add_argument(
        "--warc",
        action="append",
        metavar="PATH",
        help="a crawl, for `clean` and `documents`; repeatable",
    )
    arguments = parser.parse_args()
    for name in set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    return arguments


def describe_machine() -> str:
    processor = platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[0]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    server = subprocess.check_output([server_program(), "--version"], text=True).split()[2]
    return (
        f"{os.cpu_count()} cores ({processor}), {memory:.0f} GB, {platform.system()}, "
        f"Python {platform.python_version()}, {server} with a cache of {cache_megabytes():,} MB"
    )


def real_list(paths: list[str], target: Path) -> str:
    """Write the valid URLs as a plain list, which is all that the peers can read."""
    with target.open("w", encoding="utf-8") as file:
        for _, batch in batches_of(paths, ReadOptions(), texts=False):
            canonicals = canonical_batch(batch, Rules()).canonicals
            for text, canonical in zip(batch.texts, canonicals, strict=True):
                if canonical and "://" in text[:8] and text.isprintable():
                    file.write(f"{text}\n")
    return str(target)


def generated(module: str, count: int, target: Path) -> str:
    with target.open("wb") as file:
        subprocess.run(
            [*PYTHON, f"benchmarks.inputs.{module}", str(count)], stdout=file, check=True
        )
    return str(target)


def run(arguments: argparse.Namespace, folder: Path) -> list[str]:
    """Return the names of those that failed."""
    print(describe_machine(), flush=True)
    real, failed = arguments.list and real_list(arguments.list, folder / "list.txt"), []
    for name in arguments.names or BENCHMARKS:
        inputs, started = [], time.monotonic()
        if lines := BENCHMARKS[name]:
            inputs = [real or generated("lists", arguments.lines or lines, folder / "list.txt")]
        elif name == "pages":
            inputs = arguments.crawl or []
        elif name in ("clean", "documents"):
            inputs = arguments.warc or []
        elif name in ("texts", "text_filter"):
            inputs = [arguments.texts or generated("corpus", 10_000, folder / "texts.jsonl")]
        print(f"\n## {name}\n", flush=True)
        # In a process of its own, since a child's peak memory counts that of its parent.
        if subprocess.run([*PYTHON, f"benchmarks.{name}", *inputs]).returncode:
            failed.append(name)
        print(f"{name} took {time.monotonic() - started:.0f} s.", file=sys.stderr)
    return failed


def main() -> None:
    arguments = parsed_arguments()
    # An installed program does not compile its source at each start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    try:
        with tempfile.TemporaryDirectory() as folder:
            failed = run(arguments, Path(folder))
    except (CommandFailed, StackError, OSError) as error:
        sys.exit(f"./run benchmark: {error}")
    sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)


main()
