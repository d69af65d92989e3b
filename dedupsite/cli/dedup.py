"""`dedupsite dedup`."""

from argparse import Namespace

from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.inputs import check_paths, report_file
from dedupsite.cli.options import given_rules, reading_options
from filters.rules import Rules


def run(arguments: Namespace) -> None:
    if arguments.background and arguments.collection is None:
        raise CommandFailed("--background needs --collection")
    if arguments.background and arguments.report:
        raise CommandFailed("--report cannot be written with --background, which only queues")
    check_paths(arguments.files, arguments.report)
    options, rules = reading_options(arguments), given_rules(arguments)
    with report_file(arguments.report) as report:
        if arguments.collection is None:
            from dedupsite.cli.dedup_memory import dedup_in_memory

            dedup_in_memory(arguments.files, options, rules or Rules(), report)
            return
        from dedupsite.cli.django_setup import database

        with database():
            from dedupsite.cli.dedup_stored import dedup_into_collection

            dedup_into_collection(arguments, options, rules, report)
