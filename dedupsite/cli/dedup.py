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
    if arguments.filter is not None and arguments.collection is not None:
        raise CommandFailed("give either --filter or --collection")
    check_paths(arguments.files, arguments.report)
    options, rules = reading_options(arguments), given_rules(arguments)
    with report_file(arguments.report) as report:
        if arguments.filter is not None:
            from dedupsite.cli.dedup_filter import dedup_through_filter

            dedup_through_filter(
                arguments.filter, arguments.files, options, rules or Rules(), report
            )
            return
        if arguments.collection is None:
            from dedupsite.cli.dedup_memory import dedup_in_memory

            dedup_in_memory(arguments.files, options, rules or Rules(), report)
            return
        from dedupsite.cli.django_setup import database

        with database():
            from dedupsite.cli.dedup_stored import dedup_into_collection

            dedup_into_collection(arguments, options, rules, report)
