"""`dedupsite remove`."""

from argparse import ArgumentParser, Namespace

from dedupsite.cli.common.django_setup import database, existing_collection, existing_upload
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.terminal import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("upload", metavar="UPLOAD", help="its number or file name")


def run(arguments: Namespace) -> None:
    with database():
        from dedupsite.catalog.uploads import start_withdrawal
        from dedupsite.cli.common.following import finish

        upload = existing_upload(existing_collection(arguments.name), arguments.upload)
        job = start_withdrawal(upload, wake_worker=False)
        if job is None:
            raise CommandFailed(f"upload {upload.pk} is being taken out already")
        finish(job)
        say(f"Removed {upload.name} and its {upload.records:,} records.")
