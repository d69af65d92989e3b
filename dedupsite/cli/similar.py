"""`dedupsite similar`."""

from argparse import Namespace

from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.inputs import check_paths, report_file
from dedupsite.cli.options import given_rules, reading_options
from dedupsite.readers import ReadOptions
from similarity.shapes import checked_names


def run(arguments: Namespace) -> None:
    if bool(arguments.files) == (arguments.collection is not None):
        raise CommandFailed("give either files or --collection")
    if arguments.report and not arguments.keep:
        raise CommandFailed("--report needs --keep: without it, nothing goes")
    if arguments.slugs and arguments.files and arguments.by != "template":
        raise CommandFailed("--slugs needs --by template")
    if arguments.significant is not None:
        try:
            names = ",".join(arguments.significant).split(",")
            arguments.significant = checked_names(filter(None, names))
        except ValueError as error:
            raise CommandFailed(str(error)) from None
    if arguments.collection is not None and (
        given_rules(arguments) is not None or reading_options(arguments) != ReadOptions()
    ):
        raise CommandFailed("a collection has its own rules and readings; leave those options out")
    check_paths(arguments.files, arguments.report)
    with report_file(arguments.report) as report:
        if arguments.files:
            from dedupsite.cli.similar_memory import similar_in_memory

            similar_in_memory(arguments, report)
            return
        from dedupsite.cli.django_setup import database

        with database():
            from dedupsite.cli.similar_stored import similar_in_collection

            similar_in_collection(arguments, report)
