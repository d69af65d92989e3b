"""Times whole processes, start-up included, and prints the figures."""

import argparse
import os
import subprocess
import sys
import time
from tempfile import TemporaryFile
from typing import NamedTuple

PYTHON = [sys.executable, "-m"]
DEDUPSITE = [*PYTHON, "dedupsite"]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    lines: int


def given_list(description: str | None) -> tuple[str, int]:
    """Return the path that the command line names, and its number of lines."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("list", help="a plain list of valid URLs")
    path = parser.parse_args().list
    with open(path, "rb") as lines:
        return path, sum(1 for _ in lines)


def measure(*command: str) -> Run:
    """Run a command to its end, and count the lines that it prints."""
    started = time.perf_counter()
    with (
        TemporaryFile() as said,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=said) as process,
    ):
        assert process.stdout
        lines = sum(chunk.count(b"\n") for chunk in iter(process.stdout.read1, b""))  # type: ignore[attr-defined]
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            said.seek(0)
            sys.exit(f"{' '.join(command)} failed: {said.read().decode()}")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Run(time.perf_counter() - started, usage.ru_maxrss / unit, lines)


def median_run(runs: list[Run]) -> Run:
    return sorted(runs)[len(runs) // 2]


def print_row(*cells: str | float, head: bool = False) -> None:
    """Print a row of a Markdown table. Numbers are rounded to whole ones."""
    shown = (cell if isinstance(cell, str) else f"{cell:,.0f}" for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)
    if head:
        print("|" + " --- |" * len(cells))


def print_comparisons(
    data: str,
    ours: dict[str, list[str]],
    peer: str,
    theirs: list[str],
    passes: int = 3,
    head: bool = False,
) -> None:
    """Print each command's median. All take turns, so that a slow moment falls on them alike."""
    if head:
        names = ("Ours, s", "Peer, s", "Ours over theirs", "Our MB", "Peer's MB")
        print_row("Input", "Work", "Peer", *names, head=True)
    turns = [[measure(*command) for command in (*ours.values(), theirs)] for _ in range(passes)]
    *medians, other = (median_run(list(runs)) for runs in zip(*turns, strict=True))
    for name, run in zip(ours, medians, strict=True):
        figures = (f"{n:.2f}" for n in (run.seconds, other.seconds, run.seconds / other.seconds))
        print_row(data, name, peer, *figures, run.megabytes, other.megabytes)
