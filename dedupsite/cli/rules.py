"""`dedupsite rules`."""

import json
from argparse import ArgumentParser, Namespace
from math import ceil

from django.utils import timezone

from dedupsite.cli.common.django_setup import database, existing_collection
from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import add_rule_options, given_rules
from dedupsite.cli.common.outputs import print_json
from dedupsite.cli.common.terminal import say
from filters.rules import Rules


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--apply", action="store_true", help="make the change, not a preview")
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    rules = given_rules(arguments)
    if arguments.apply and rules is None:
        raise CommandFailed("--apply needs rules to apply, such as --preset safe")
    with database():
        from dedupsite.catalog.rules import Preview, merge_examples, start_preview
        from dedupsite.cli.common.following import finish
        from dedupsite.jobs.workers.runner import run_all

        collection = existing_collection(arguments.name)
        if rules is None:
            print_json(json.dumps(collection.rules.to_json(), ensure_ascii=False))
        elif arguments.apply:
            _apply(collection.pk, rules)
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


def _apply(collection_id: int, rules: Rules) -> None:
    from dedupsite.catalog.collections import CollectionBusy
    from dedupsite.catalog.rules import start_rekey
    from dedupsite.cli.common.following import finish
    from dedupsite.jobs.models import State

    try:
        job = start_rekey(collection_id, rules, wake_worker=False, resume=True)
    except CollectionBusy as other_rules:
        raise CommandFailed(str(other_rules)) from None
    if job.attempts:
        say(f"Resuming the change to {rules}, which is {job.percent}% done.")
    lease_left = (job.held_until - timezone.now()).total_seconds() if job.held_until else 0
    if job.state == State.RUNNING and lease_left > 0:
        say(
            "Waiting for the process that began it. "
            f"If that has died, its lease runs out in {ceil(lease_left)} s."
        )
    finish(job)
