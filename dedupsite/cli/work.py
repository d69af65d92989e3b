"""`dedupsite work`."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress

from dedupsite.cli.common.django_setup import database


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--until-idle", action="store_true", help="end when no job is unfinished")


def run(arguments: Namespace) -> None:
    with database():
        from dedupsite.jobs.workers.runner import work_forever, work_until_idle

        if arguments.until_idle:
            work_until_idle()
        else:
            with suppress(KeyboardInterrupt):
                work_forever()
