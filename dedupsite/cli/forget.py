"""`dedupsite forget`."""

from argparse import ArgumentParser, Namespace

from dedupsite.cli.common.django_setup import database, existing_collection
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.terminal import say
from filters import InvalidURL


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("urls", nargs="+", metavar="URL")


def run(arguments: Namespace) -> None:
    with database():
        from dedupsite.catalog.records import find_url, forget_url

        collection = existing_collection(arguments.name)
        places = {}
        for url in arguments.urls:
            try:
                places[url] = find_url(collection, url)
            except InvalidURL as error:
                raise CommandFailed(f"{url}: {error}") from None
        for url, place in places.items():
            forgot = place is not None and forget_url(collection.pk, place)
            say(f"Forgot {url}" if forgot else f"The collection does not hold {url}")
