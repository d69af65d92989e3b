"""`dedupsite traps`: nothing is stored, and Django is never loaded."""

import gc
import json
from argparse import ArgumentParser, Namespace

from dedupsite.cli.common.options import (
    FILE_HELP,
    add_reading_options,
    add_rule_options,
    add_scope_options,
)
from dedupsite.cli.common.sources import opened_source
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.pages import Crawl
from similarity.traps.find import find_traps, trap_row, without_traps


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.set_defaults(report=None)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    urls: dict[str, str] = {}  # As first written, by canonical form.
    with opened_source(arguments) as (source, out, _), Crawl(source.rules) as crawl:
        for outcomes in source.outcomes(False, texts=False, responses=True):
            canonicals, batch = outcomes.parsed.canonicals, outcomes.parsed.batch
            urls.update((canonicals[n], batch.texts[n]) for n in outcomes.new if canonicals[n])
            if batch.details:
                crawl.add(outcomes)
        visits = {visit.canonical: visit for visit in crawl.visits if visit.response}
        fetched = {n: visits[url] for n, url in enumerate(urls) if url in visits} if visits else {}
        found, written = find_traps(list(urls), fetched, crawl.load), list(urls.values())
        out.write_json(json.dumps(trap_row(t, written), ensure_ascii=False) + "\n" for t in found)
    caught = sum(len(trap.members) for trap in found)
    say(f"Traps: {len(found):,}, with {caught:,} of the {len(urls):,} distinct URLs.")
    if not found:
        say(without_traps(bool(fetched)))
