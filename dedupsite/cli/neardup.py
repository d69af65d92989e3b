"""`dedupsite neardup`."""

from argparse import Namespace

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import reading_options
from dedupsite.cli.common.outputs import outputs
from dedupsite.readers import ReadOptions
from similarity.lsh.methods import Method


def run(arguments: Namespace) -> None:
    if bool(arguments.files) == (arguments.collection is not None):
        raise CommandFailed("give either files or --collection")
    if arguments.report and not arguments.keep:
        raise CommandFailed("--report needs --keep: without it, nothing goes")
    if arguments.collection is not None and reading_options(arguments) != ReadOptions():
        raise CommandFailed("a collection has its own readings; leave those options out")
    if arguments.files:
        from dedupsite.cli.neardup_memory import neardup_in_memory

        with outputs(arguments.files, arguments.report) as (out, report):
            neardup_in_memory(arguments, chosen_method(arguments, Method.of()), out, report)
        return
    from dedupsite.cli.common.django_setup import database, database_file, existing_collection

    with database():
        from dedupsite.cli.common.following import finished_collection
        from dedupsite.cli.neardup_stored import neardup_in_collection

        with (
            finished_collection(existing_collection(arguments.collection)) as collection,
            outputs((), arguments.report, also_used=database_file()) as (out, report),
        ):
            neardup_in_collection(collection, arguments, out, report)


def chosen_method(arguments: Namespace, usual: Method) -> Method:
    """Return the usual method, changed by the options that were given."""
    name, threshold = arguments.method or usual.name, arguments.threshold
    try:
        return Method.of(
            name, usual.threshold if threshold is None and name == usual.name else threshold
        )
    except ValueError as error:
        raise CommandFailed(str(error)) from None
