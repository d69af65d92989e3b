"""`dedupsite stats`."""

import json
from argparse import ArgumentParser, Namespace

from dedupsite.cli.common.django_setup import database, existing_collection
from dedupsite.cli.common.outputs import print_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")


def run(arguments: Namespace) -> None:
    with database():
        from dedupsite.cli.common.following import see_analysis_through

        see_analysis_through(existing_collection(arguments.name))
        collection = existing_collection(arguments.name)
        counts = ("records", "new", "duplicate", "rejected", "forgotten", "dropped", "kept")
        stats = {
            "name": collection.name,
            **{count: getattr(collection, count) for count in counts},
            "documents": collection.documents,
            "uploads": collection.uploads.count(),
            "unfinished_uploads": collection.uploads.filter(finished_at=None).count(),
            "partial_uploads": [upload.name for upload in collection.uploads.partial()],
        }
        print_json(json.dumps(stats, ensure_ascii=False))
