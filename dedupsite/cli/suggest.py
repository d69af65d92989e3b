"""`dedupsite suggest`: nothing is stored, and Django is never loaded."""

import gc
import json
import os
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.options import (
    FILE_HELP,
    add_reading_options,
    add_rule_options,
    add_scope_options,
    given_rules,
    given_scope,
    reading_options,
)
from dedupsite.cli.common.outputs import Output, outputs
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.keys import is_request
from dedupsite.dedup.outcomes import NO_DETAIL
from dedupsite.dedup.pages import Crawl
from dedupsite.dedup.run import Run
from dedupsite.dedup.scope import NOTHING_IN_SCOPE, Scope
from dedupsite.dedup.spools import DistinctTexts
from filters.rules import Rules
from filters.rules.files import rules_file
from filters.rules.switches import bare_host
from filters.urls.canonical import host_of
from similarity.audit.robots import robots_lines
from similarity.audit.survey import Survey
from similarity.pages.advice import advise
from similarity.suggestions.findings import Address, Finding, is_failure
from similarity.suggestions.sites import learn_site
from similarity.urls.shapes import ShapeOptions


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--save", metavar="PATH", help="write the verified ones as a rules file")
    parser.add_argument("--robots", metavar="PATH", help="write robots.txt lines against copies")
    add_scope_options(parser)
    add_reading_options(parser)
    add_rule_options(parser)


def run(arguments: Namespace) -> None:
    rules = given_rules(arguments) or Rules()
    gc.disable()  # Many objects and no cycles: collecting would only cost time.
    # The rules file may be the one that is saved, since what it holds is saved too.
    scope, others = given_scope(arguments), {"--robots": arguments.robots}
    with (
        outputs(arguments.files, arguments.save, "--save", also_used=others) as (out, saved),
        outputs(
            arguments.files,
            arguments.robots,
            "--robots",
            also_used={"the rules file": arguments.rules},
        ) as (_, robots),
        DistinctTexts() as texts,
    ):
        sites = _read(arguments, rules, scope, robots, texts)
        findings = [
            finding for addresses in sites.values() for finding in learn_site(addresses, texts.load)
        ]
        findings.sort(key=lambda each: (not each.verified, -each.saves, each.difference))
        verified = [each.difference.rules for each in findings if each.verified]
        if (
            saved
            and not verified
            and os.path.isfile(arguments.save)
            and os.path.getsize(arguments.save)
        ):
            saved.abandoned = True
            say(f"No rule was verified, so {arguments.save} is left as it was.")
        elif saved:
            saved.write_json([rules_file(rules.union(*verified))])
        out.write_json(json.dumps(_row(finding), ensure_ascii=False) + "\n" for finding in findings)
    say(f"Verified rules: {len(verified):,}. Unverified hints: {len(findings) - len(verified):,}.")


def _read(
    arguments: Namespace, rules: Rules, scope: Scope, robots: Output | None, texts: DistinctTexts
) -> dict[str, list[Address]]:
    options = reading_options(arguments)
    addresses: dict[str, Address] = {}
    dedup = Run(rules, options.base)
    with Crawl(rules) as crawl:
        for outcomes in dedup.in_memory(batches_of(arguments.files, options, responses=True)):
            crawl.add(outcomes)
            batch = outcomes.parsed.batch
            for index, canonical in enumerate(outcomes.parsed.canonicals):
                detail = batch.details.get(index, NO_DETAIL)
                if canonical and not is_request(detail):
                    address = addresses.setdefault(
                        canonical, Address(batch.texts[index], canonical, [])
                    )
                    if detail.document and not is_failure(detail.columns):
                        address.texts.append(texts.number_of(detail.document.text))
        texts.close_to_new()
        if robots:
            robots.write_json(_robots(crawl, rules, scope))
        elif any(visit.outline for visit in crawl.visits):
            crawl.verdicts("first")
    for visit in crawl.visits:
        if visit.content:
            addresses[visit.canonical] = addresses[visit.canonical]._replace(
                links=visit.content.addresses
            )
    summarise(dedup.totals)
    sites: dict[str, list[Address]] = {}
    for canonical, address in addresses.items():
        if scope and scope.reason(canonical, crawl.visits[crawl.positions[canonical]].response):
            continue
        sites.setdefault(bare_host(host_of(canonical)), []).append(address)
    return sites


def _robots(crawl: Crawl, rules: Rules, scope: Scope) -> list[str]:
    """They are checked against all that `clean` would keep, in scope or not."""
    visits, verdicts = crawl.visits, crawl.verdicts("best")
    advice = enumerate(advise(visits, verdicts, "pages", rules, ShapeOptions()))
    dropped = {position: own.stand_in for position, own in advice if own.stand_in != position}
    shown = [n for n, visit in enumerate(visits) if not scope.reason(visit.url, visit.response)]
    survey = Survey(visits, verdicts, crawl.load, rules, shown, dropped)
    if not (lines := robots_lines(survey, scope.domain)):
        why = "There is nothing to block: the crawl shows no copy and no trap."
        say(why := why if shown else NOTHING_IN_SCOPE)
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
