"""Runs imports, clustering, a re-key and an export on a private full stack, under random faults."""

import argparse
import secrets
import shutil
import signal
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path
from random import Random

import django

from dedupsite.stack.programs import StackError
from drill import DrillFailed
from drill.disk import enter_namespace, mounted
from drill.faults import FAULTS
from drill.site import running_site


def parsed_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run drill", description=__doc__)
    parser.add_argument("--faults", type=int, default=100, metavar="N", help="100 by default")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), metavar="N")
    parser.add_argument("--skip", nargs="+", default=[], choices=FAULTS, help="faults to leave out")
    arguments = parser.parse_args()
    if arguments.faults < 1 or not FAULTS.keys() - arguments.skip:
        parser.error("that leaves no fault")
    return arguments


def dealt(kinds: list[str], count: int, rng: Random) -> list[str]:
    """Shuffle the kinds again and again, so that even a short drill has each."""
    return [kind for _ in range(count) for kind in rng.sample(kinds, len(kinds))][:count]


def run(arguments: argparse.Namespace, folder: Path) -> None:
    rng, kinds = Random(arguments.seed), [name for name in FAULTS if name not in arguments.skip]
    (disk := folder / "disk").mkdir()
    with mounted(disk) if "disk" in kinds else nullcontext(), running_site(disk, folder) as site:
        django.setup()
        from drill.conduct import Drill

        print(f"{site.database.name}, seed {arguments.seed}.")
        drill = Drill(site, dealt(kinds, arguments.faults, rng), rng)
        drill.run(folder)
    jobs = sorted({job for _, job in drill.struck})
    print(f"\n| Fault | {' | '.join(jobs)} |\n|" + " --- |" * (len(jobs) + 1))
    for kind in kinds:
        print(f"| {kind} | {' | '.join(str(drill.struck[kind, job]) for job in jobs)} |")
    print(f"\nThe drill passed {drill.struck.total()} faults on {site.database.name}.")


def main() -> None:
    arguments = parsed_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if "disk" not in arguments.skip:
            enter_namespace()
    except DrillFailed as failure:
        sys.exit(f"The drill cannot run: {failure}.")
    folder = Path(tempfile.mkdtemp(prefix="dedupsite-drill-"))
    try:
        run(arguments, folder)
    except (DrillFailed, StackError) as failure:
        sys.exit(f"The drill failed: {failure}\nThe logs are in {folder}.")
    shutil.rmtree(folder)


main()
