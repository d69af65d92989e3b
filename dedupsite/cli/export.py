"""`dedupsite export`."""

import sys
from argparse import Namespace

from dedupsite.cli.django_setup import (
    database,
    existing_collection,
    existing_upload,
    warn_of_partial_uploads,
)
from dedupsite.cli.errors import CommandFailed


def run(arguments: Namespace) -> None:
    if arguments.format == "xlsx" and sys.stdout.isatty():
        raise CommandFailed("XLSX is not text; send it to a file, as in `> urls.xlsx`")
    with database():
        from dedupsite.catalog.exports.streams import ExportFailed
        from dedupsite.catalog.exports.tables import Table
        from dedupsite.catalog.exports.writers import write_table

        collection = existing_collection(arguments.name)
        upload = existing_upload(collection, arguments.upload) if arguments.upload else None
        warn_of_partial_uploads(collection)
        try:
            write_table(
                Table(collection, upload, arguments.what), arguments.format, sys.stdout.buffer
            )
        except ExportFailed as error:
            raise CommandFailed(str(error)) from None
