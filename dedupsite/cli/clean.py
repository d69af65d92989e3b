"""`dedupsite clean`. On files nothing is stored, and Django is never loaded."""

import gc
from argparse import ArgumentParser, Namespace
from typing import Any

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.options import (
    URL_FORMATS,
    add_apply_option,
    add_output_options,
    add_prefer_option,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    add_shape_options,
    add_source_options,
    check_source,
    given_target,
    shape_settings,
)
from dedupsite.cli.common.outputs import Results
from dedupsite.cli.common.sources import opened_source, save_settings
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.clean.clean_list import CleanList, Listed, Summary
from dedupsite.dedup.outcomes import REQUEST_COLUMNS, Outcome, request_cells
from dedupsite.dedup.parallel.forks import useful_processes
from dedupsite.interface.steps import Task, clean_list
from filters.responses import Response
from filters.urls.absolute import absolute_url
from similarity.keep import PURPOSES
from similarity.pages.evidence import TWIN
from similarity.pages.kinds import CONTENT

_KEPT_FOR = {"pages": "page", "content": "content page", "endpoints": "endpoint"}
_FORMATS = (*URL_FORMATS, "sitemap")
_COLUMNS = {"url": str, "status": int, "kind": str, "title": str, "type": str, "method": str}


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    add_apply_option(parser, "--for, --prefer and the template options")
    parser.add_argument("--for", dest="purpose", choices=PURPOSES, help="default: pages")
    add_prefer_option(parser, "best")
    parser.add_argument(
        "--report", metavar="PATH", help="write what became of each record, and why"
    )
    add_output_options(parser, _FORMATS)
    add_scope_options(parser)
    add_shape_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_source(arguments)
    target = given_target(arguments, _FORMATS)
    if arguments.apply:
        given = {"purpose": arguments.purpose, "prefer": arguments.prefer}
        settings = {name: v for name, v in given.items() if v} | shape_settings(arguments)
        save_settings(arguments, lambda _: settings)
    with opened_source(arguments, arguments.report, decided=True, target=target) as opened:
        source, out, report = opened
        options = source.options(arguments)
        if arguments.files and any(options.shapes) and options.purpose != "endpoints":
            raise CommandFailed("--significant, --slugs and --languages need --for endpoints")
        gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
        batches = source.parsed(texts=False)
        task = Task(batches, source.base, options, source.scope, bool(report), source.decisions)
        with clean_list(task, useful_processes()) as clean:
            summarise(clean.totals)
            if report:
                report.write_json(map(Outcome.report_line, clean.outcomes()))
            _print(clean, out)
        _summarise(options.purpose, clean.summary)
        if clean.summary.requests and out.format == "text":
            say(
                f"{clean.summary.requests:,} of those kept have a body or are no GET; "
                "--output-format jsonl prints the whole requests."
            )


def _print(clean: CleanList, out: Results) -> None:
    if out.format == "text":
        out.write_urls(clean.urls())
        return
    from dedupsite.writers import Page

    pages = (
        Page(absolute_url(url.text, url.base), url.response, url.kind, bool(url.request))
        for url in clean.listed()
    )
    columns = _COLUMNS | dict.fromkeys(REQUEST_COLUMNS if clean.summary.requests else (), str)
    out.write_rows("clean", columns, map(_row, clean.listed()), pages=pages)


def _row(url: Listed) -> dict[str, Any]:
    response = url.response or Response()
    cells = (
        url.text,
        response.status,
        url.kind,
        response.title,
        response.type,
        url.request.method if url.request else "GET",
    )
    row = {name: cell or None for name, cell in zip(_COLUMNS, cells, strict=True)}
    return row | request_cells(url.request) if url.request else row


def _summarise(purpose: str, summary: Summary) -> None:
    kept, total = summary.kept, summary.kept + summary.drops.total()
    # It claims one URL for each page only where the evidence leaves no doubt.
    is_sure = not (summary.probable_copies or summary.doubts) or purpose == "endpoints"
    each = f", one for each {_KEPT_FOR[purpose]}" * is_sure
    say(f"Kept {kept:,} of {total:,} distinct URL{'s' * (total != 1)}{each}.")
    for reason, count in sorted(summary.drops.items(), key=_most_first):
        say(f"{count:>9,} went: {reason}")
    if summary.kinds.keys() - {CONTENT}:
        kinds = sorted(summary.kinds.items(), key=_most_first)
        say(f"Those kept, by kind: {', '.join(f'{count:,} {kind}' for kind, count in kinds)}.")
    if copies := summary.probable_copies:
        pattern, count = min(copies.items(), key=_most_first)
        are = "is probably a copy" if copies.total() == 1 else "are probably copies"
        say(f"{copies.total():,} of those kept {are}, which could not be proved.")
        say(f"{count:>9,} like {pattern}")
    if summary.doubts:
        say(f"{summary.doubts.total():,} of those kept could not be judged.")
    for reason, count in sorted(summary.doubts.items(), key=_most_first):
        say(f"{count:>9,} stay: {reason}")
    if TWIN in summary.doubts:
        say("If those twins are copies, merge them with --ignore scheme,www,index-files.")


def _most_first(counted: tuple[str, int]) -> tuple[int, str]:
    return -counted[1], counted[0]
