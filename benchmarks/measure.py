"""Times whole processes, start-up included."""

import argparse
import os
import subprocess
import sys
import time
from typing import NamedTuple

PYTHON = [sys.executable, "-m"]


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
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        lines = sum(1 for _ in process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed")
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Run(time.perf_counter() - started, usage.ru_maxrss / unit, lines)


def print_table(records: int, pairs: list[tuple[str, Run, str, Run]]) -> None:
    print("| Run | Records/s | Peak MB | Printed | Ratio to the peer |\n|" + " --- |" * 5)
    for our_name, ours, peer_name, peer in pairs:
        ratio = f"{peer.seconds / ours.seconds:.1f}"
        for name, run, cell in ((our_name, ours, ratio), (peer_name, peer, "")):
            rate = records / run.seconds
            print(f"| {name} | {rate:,.0f} | {run.megabytes:.0f} | {run.lines:,} | {cell} |")
