"""`dedupsite rules`."""

import json
from argparse import ArgumentParser, Namespace

from dedupsite.cli.common.django_setup import database, existing_collection
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import add_rule_options, given_rules
from dedupsite.cli.common.outputs import print_json
from dedupsite.cli.common.terminal import say


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--apply", action="store_true", help="make the change, not a preview")
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    rules = given_rules(arguments)
    if arguments.apply and rules is None:
        raise CommandFailed("--apply needs rules to apply, such as --preset safe")
    with database():
        from dedupsite.catalog.rules import Preview, merge_examples, start_preview, start_rekey
        from dedupsite.cli.common.following import finish
        from dedupsite.jobs.workers.runner import run_all

        collection = existing_collection(arguments.name)
        if rules is None:
            print_json(json.dumps(collection.rules.to_json(), ensure_ascii=False))
        elif arguments.apply:
            finish(start_rekey(collection.pk, rules, wake_worker=False))
            run_all("delete fingerprints")
            before, after = (c.unique for c in (collection, existing_collection(arguments.name)))
            say(f"The rules are now {rules}: {before:,} URLs became {after:,}.")
        else:
            job = finish(start_preview(collection, rules, wake_worker=False))
            result = Preview(**job.position)
            counts = ("records", "whole", "urls", "merging", "returning", "urls_after")
            examples = [
                {"url": entry.text, "first": first.text, "reason": ", ".join(reasons)}
                for entry, first, reasons in merge_examples(collection, result, rules)
            ]
            summary = {name: getattr(result, name) for name in counts} | {"examples": examples}
            print_json(json.dumps(summary, ensure_ascii=False))
            say("This is a preview; --apply makes the change.")
