"""`dedupsite suggest`. Nothing is stored, and on files Django is never loaded."""

import gc
import json
import os
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from dedupsite.cli.common.errors import CommandFailed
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
from dedupsite.cli.common.outputs import Output, outputs
from dedupsite.cli.common.overlaps import check_apart
from dedupsite.cli.common.sources import Source, opened_source
from dedupsite.cli.common.terminal import say
from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.scope import NOTHING_IN_SCOPE
from dedupsite.dedup.suggestions import CrawlWithTexts
from filters.rules.advice import Advice
from filters.rules.files import advice_file, is_rules_file, load_advice
from filters.rules.scopes import InvalidRule
from similarity.analysis.sites import DistinctUrl, Options
from similarity.audit.robots import NOTHING_TO_BLOCK, robots_lines
from similarity.audit.survey import survey_of
from similarity.suggestions.findings import Finding

_COLUMNS = {
    **dict.fromkeys(["host", "path", "parameter", "switch"], str),
    "verified": bool,
    **dict.fromkeys(["saves", "pages", "same", "nearly", "different"], int),
    "hint": str,
    **dict.fromkeys(["examples", "counter_examples"]),
}


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument(
        "--save",
        metavar="PATH",
        help="add the verified ones, with traps and copy forms, to a rules file",
    )
    parser.add_argument("--robots", metavar="PATH", help="write robots.txt lines against copies")
    add_output_options(parser, ROW_FORMATS)
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    check_source(arguments)
    target = given_target(arguments, ROW_FORMATS)
    gc.disable()  # Many objects and no cycles: collecting would only cost time.
    # The rules file may be the one that is saved, since what it holds is saved too.
    others, decided = {"--robots": arguments.robots}, bool(arguments.robots)
    if target.path:
        check_apart((), target.path, "-o", {"the rules file": arguments.rules})
    with (
        opened_source(arguments, arguments.save, "--save", others, decided, target=target) as (
            source,
            out,
            saved,
        ),
        outputs(
            arguments.files,
            arguments.robots,
            "--robots",
            {"the rules file": arguments.rules} | source.own_files(),
        ) as (_, robots),
        CrawlWithTexts(source.rules, source.base) as crawl,
    ):
        held = _held(arguments.save).union(_held(arguments.rules)) if saved else Advice()
        for outcomes in source.outcomes(False, responses=True):
            crawl.add_with_texts(outcomes.parsed)
        if robots:
            robots.write_json(_robots(crawl, source, source.options(arguments)))
        findings = sorted(
            crawl.suggested_rules(source.scope),
            key=lambda each: (not each.verified, -each.saves, each.difference),
        )
        verified = [each.difference.rules for each in findings if each.verified]
        if saved:
            held = held.union(Advice(source.rules.union(*verified)))
            advice, contradicted = crawl.advice(source.scope, held)
            for form, url in sorted(contradicted.items()):
                say(f"The saved form {form.copy} is no copy at {url}. Take it out of the file.")
            _save(saved, arguments.save, advice, bool(verified) or advice != held)
        lines = (json.dumps(_row(finding), ensure_ascii=False) + "\n" for finding in findings)
        out.write_json_rows(
            "rules", _COLUMNS, lines, lambda rows: (r | r["evidence"] for r in rows)
        )
        hints = len(findings) - len(verified)
        say(f"Verified rules: {len(verified):,}. Unverified hints: {hints:,}.")


def _held(path: str | None) -> Advice:
    """Another kind of file is replaced, as any output is. A faulty rules file is not."""
    try:
        return load_advice(path) if path and is_rules_file(path) else Advice()
    except InvalidRule as error:
        raise CommandFailed(str(error)) from None


def _save(saved: Output, path: str, advice: Advice, has_learned: bool) -> None:
    if not has_learned and os.path.isfile(path) and os.path.getsize(path):
        saved.abandoned = True
        say(f"Nothing new was verified, so {path} is left as it was.")
        return
    saved.write_json([advice_file(advice)])
    if advice.traps or advice.copies:
        say(f"Saved traps: {len(advice.traps):,}. Saved copy forms: {len(advice.copies):,}.")


def _robots(crawl: Crawl, source: Source, options: Options) -> list[str]:
    """They are checked against all that `clean` would keep, in scope or not."""

    def is_in_scope(url: DistinctUrl) -> bool:
        return not source.scope.reason(url.url, url.response)

    survey = survey_of(crawl, options, is_in_scope, source.decisions(crawl.places))
    if not (lines := robots_lines(survey, source.scope.domain)):
        say(why := NOTHING_TO_BLOCK if survey.shown else NOTHING_IN_SCOPE)
        return [f"# {why}\n"]
    return lines


def _row(finding: Finding) -> dict[str, Any]:
    scope, parameter, switch = finding.difference
    return {
        "host": scope.host,
        "path": scope.path or None,
        "parameter": parameter or None,
        "switch": switch or None,
        "verified": finding.verified,
        "saves": finding.saves,
        "evidence": asdict(finding.evidence) | {"hint": finding.evidence.hint or None},
    }
