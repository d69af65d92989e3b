"""`dedupsite traps`. Nothing is stored, and on files Django is never loaded."""

import gc
import json
from argparse import ArgumentParser, Namespace

from dedupsite.cli.common.options import (
    ROW_FORMATS,
    add_output_options,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    add_source_options,
    check_source,
    given_target,
)
from dedupsite.cli.common.sources import opened_source
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.traps import traps_in
from filters.responses import Response
from similarity.traps.find import trap_row, without_traps

_FORMATS = (*ROW_FORMATS, "text")
_COLUMNS = {"kind": str, "pattern": str, "count": int, "reason": str, "examples": [str]}


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add_output_options(parser, _FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_source(arguments)
    target = given_target(arguments, _FORMATS)
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    with (
        opened_source(arguments, None, target=target) as (source, out, _),
        Crawl(source.rules, source.base) as crawl,
    ):

        def is_in_scope(_: int, url: str, response: Response | None, is_request: bool) -> bool:
            return not source.scope.reason(url, response, is_request)

        distinct = 0
        for outcomes in source.outcomes(False, texts=False, responses=True):
            crawl.add(outcomes.parsed)
            distinct += sum(map(bool, outcomes.new_urls))
        found = traps_in(crawl, is_in_scope if source.scope else None)
        lines = (json.dumps(trap_row(trap), ensure_ascii=False) + "\n" for trap in found)
        out.write_json_rows("traps", _COLUMNS, lines)
        caught = sum(len(trap.members) for trap in found)
        say(f"Traps: {len(found):,}, with {caught:,} of the {distinct:,} distinct URLs.")
        if not found:
            say(without_traps(bool(crawl.fetched)))
