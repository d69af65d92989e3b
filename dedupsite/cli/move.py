"""`dedupsite move`."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from dedupsite.cli.common.django_setup import database
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.terminal import say
from dedupsite.home import data_folder
from dedupsite.stack.programs import StackError
from dedupsite.stack.servers import private_servers


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="FOLDER", help="default: the data folder")
    parser.add_argument(
        "--stack", action="store_true", help="into the private stack, in place of DATABASE_URL"
    )


def run(arguments: Namespace) -> None:
    folder = Path(arguments.folder) if arguments.folder else data_folder()
    source = folder / "dedupsite.sqlite3"
    if not source.is_file():
        raise CommandFailed(f"there is no embedded database at {source}")
    url = os.environ.get("DATABASE_URL", "")
    if not (url.startswith(("mysql:", "mariadb:")) if url else arguments.stack):
        raise CommandFailed("set DATABASE_URL to the MySQL database to move into, or give --stack")
    try:
        with private_servers(data_folder()) if arguments.stack else nullcontext(), database():
            _move(source, folder / "files")
    except StackError as error:
        raise CommandFailed(str(error)) from None


def _move(source: Path, files: Path) -> None:
    from django.db import connection

    from dedupsite.deployment.moving import MoveFailed, move

    def report(table: str, rows: int) -> None:
        if rows:
            say(f"{rows:>12,} {table}")

    try:
        move(source, files, report)
    except MoveFailed as error:
        raise CommandFailed(str(error)) from None
    say(f"The data is now in {connection.display_name}. {source} still has its copy.")
