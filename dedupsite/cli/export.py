"""`dedupsite export`."""

from argparse import ArgumentParser, Namespace

from django.utils import timezone

from dedupsite.catalog.export_kinds import WHAT, WrongFormat, format_for
from dedupsite.cli.common.django_setup import (
    database,
    database_file,
    existing_collection,
    existing_upload,
)
from dedupsite.cli.common.errors import CommandFailed, PartialList
from dedupsite.cli.common.options import (
    add_output_options,
    add_scope_options,
    given_scope,
    given_target,
)
from dedupsite.cli.common.outputs import outputs
from dedupsite.cli.common.terminal import say
from dedupsite.writers import FORMATS

_MARKDOWN = "documents-markdown"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--what", choices=WHAT, help="by default, the clean list")
    parser.add_argument(
        "--markdown", action="store_true", help="export the documents, with their text as Markdown"
    )
    parser.add_argument("--format", choices=FORMATS, help="the same as --output-format")
    parser.add_argument("--upload", help="only this upload, by number or file name")
    add_output_options(parser, list(FORMATS))
    add_scope_options(parser)


def run(arguments: Namespace) -> None:
    if arguments.markdown and arguments.what not in (None, "documents", _MARKDOWN):
        raise CommandFailed(f"--markdown is for --what documents, not {arguments.what}")
    arguments.what = _MARKDOWN if arguments.markdown else arguments.what or "kept"
    if arguments.format:
        try:
            named = format_for(arguments.what, arguments.format)
        except WrongFormat as error:
            raise CommandFailed(str(error)) from None
        if arguments.output_format not in (None, named):
            raise CommandFailed("--format and --output-format name different formats; give one")
        arguments.output_format = named
    target = given_target(arguments, WHAT[arguments.what].formats)
    scope = given_scope(arguments).to_json()
    with database():
        from dedupsite.catalog.exports import export_pieces, table_of, unjudged_sites
        from dedupsite.cli.common.following import finished_collection

        collection = existing_collection(arguments.name)
        upload = existing_upload(collection, arguments.upload) if arguments.upload else None
        table = table_of(collection, upload, arguments.what, scope)
        table.asked_at = timezone.now()
        with (
            finished_collection(collection, upload, table.decided) as table.collection,
            outputs(also_used=database_file(), target=target) as (out, _),
            out.receiving(table.destination),
        ):
            for piece in export_pieces(table, target.format):
                out.write(piece)
            if table.note:
                say(table.note)
        if table.decided and (unjudged := unjudged_sites(collection)):
            raise PartialList(f"the list is not whole: {unjudged}")
