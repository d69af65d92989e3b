"""`dedupsite similar`."""

from argparse import Namespace

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import given_rules, reading_options
from dedupsite.cli.common.outputs import outputs
from dedupsite.readers import ReadOptions
from similarity.urls.shapes import checked_names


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
    if arguments.files:
        from dedupsite.cli.similar_memory import similar_in_memory

        also_used = {"the rules file": arguments.rules}
        with outputs(arguments.files, arguments.report, also_used=also_used) as (out, report):
            similar_in_memory(arguments, out, report)
        return
    from dedupsite.cli.common.django_setup import database, database_file, existing_collection

    with database():
        from dedupsite.cli.common.following import finished_collection
        from dedupsite.cli.similar_stored import similar_in_collection

        with (
            finished_collection(existing_collection(arguments.collection)) as collection,
            outputs((), arguments.report, also_used=database_file()) as (out, report),
        ):
            similar_in_collection(collection, arguments, out, report)
