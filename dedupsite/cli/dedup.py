"""`dedupsite dedup`."""

from argparse import Namespace
from contextlib import nullcontext

from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.inputs import check_paths


def run(arguments: Namespace) -> None:
    if arguments.background and arguments.collection is None:
        raise CommandFailed("--background needs --collection")
    if arguments.background and arguments.report:
        raise CommandFailed("--report cannot be written with --background, which only queues")
    check_paths(arguments.files, arguments.report)
    path = arguments.report
    with open(path, "w", encoding="utf-8") if path else nullcontext() as report:
        if arguments.collection is None:
            from dedupsite.cli.dedup_memory import dedup_in_memory

            dedup_in_memory(arguments.files, report)
            return
        from dedupsite.cli.django_setup import database

        with database():
            from dedupsite.cli.dedup_stored import dedup_into_collection

            dedup_into_collection(
                arguments.files, arguments.collection, arguments.background, report
            )
