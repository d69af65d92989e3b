"""`dedupsite export`."""

from argparse import Namespace

from dedupsite.cli.django_setup import database, existing_collection, warn_of_partial_uploads
from dedupsite.cli.errors import CommandFailed
from dedupsite.cli.terminal import write_out


def run(arguments: Namespace) -> None:
    with database():
        from dedupsite.catalog.exports import ExportInterrupted, kept_urls

        collection = existing_collection(arguments.name)
        warn_of_partial_uploads(collection)
        try:
            for piece in kept_urls(collection):
                write_out(piece)
        except ExportInterrupted as error:
            raise CommandFailed(str(error)) from None
