"""`dedupsite dedup`."""

from argparse import Namespace

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import given_rules, reading_options
from dedupsite.cli.common.outputs import outputs
from filters.rules import Rules


def run(arguments: Namespace) -> None:
    if arguments.background and arguments.collection is None:
        raise CommandFailed("--background needs --collection")
    if arguments.background and arguments.report:
        raise CommandFailed("--report cannot be written with --background, which only queues")
    if arguments.filter is not None and arguments.collection is not None:
        raise CommandFailed("give either --filter or --collection")
    options, rules = reading_options(arguments), given_rules(arguments)
    if arguments.collection is not None:
        from dedupsite.cli.common.django_setup import database, database_file

        with database():
            from dedupsite.cli.dedup_stored import dedup_into_collection

            also_used = {"the rules file": arguments.rules} | database_file()
            with outputs(arguments.files, arguments.report, also_used=also_used) as (out, report):
                dedup_into_collection(arguments, options, rules, out, report)
    elif arguments.filter is not None:
        from dedupsite.dedup.seen_filter import dedup_through_filter
        from filters.seen.opening import filter_path

        also_used = {"the rules file": arguments.rules, "the filter": filter_path(arguments.filter)}
        with outputs(arguments.files, arguments.report, also_used=also_used) as (out, report):
            dedup_through_filter(
                arguments.filter, arguments.files, options, rules or Rules(), out, report
            )
    else:
        from dedupsite.cli.dedup_memory import dedup_in_memory

        also_used = {"the rules file": arguments.rules}
        with outputs(arguments.files, arguments.report, also_used=also_used) as (out, report):
            dedup_in_memory(arguments.files, options, rules or Rules(), out, report)
