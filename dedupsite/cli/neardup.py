"""`dedupsite neardup`."""

from argparse import Namespace

from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.inputs import check_paths, report_file
from dedupsite.cli.options import reading_options
from dedupsite.readers import ReadOptions
from similarity.methods import Method


def run(arguments: Namespace) -> None:
    if bool(arguments.files) == (arguments.collection is not None):
        raise CommandFailed("give either files or --collection")
    if arguments.report and not arguments.keep:
        raise CommandFailed("--report needs --keep: without it, nothing goes")
    if arguments.collection is not None and reading_options(arguments) != ReadOptions():
        raise CommandFailed("a collection has its own readings; leave those options out")
    check_paths(arguments.files, arguments.report)
    with report_file(arguments.report) as report:
        if arguments.files:
            from dedupsite.cli.neardup_memory import neardup_in_memory

            neardup_in_memory(arguments, chosen_method(arguments, Method.of()), report)
            return
        from dedupsite.cli.django_setup import database

        with database():
            from dedupsite.cli.neardup_stored import neardup_in_collection

            neardup_in_collection(arguments, report)


def chosen_method(arguments: Namespace, usual: Method) -> Method:
    """Return the usual method, changed by the options that were given."""
    name, threshold = arguments.method or usual.name, arguments.threshold
    try:
        return Method.of(
            name, usual.threshold if threshold is None and name == usual.name else threshold
        )
    except ValueError as error:
        raise CommandFailed(str(error)) from None
