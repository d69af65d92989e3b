"""Looks for the rules that a crawl bears out, for the command and for the site's job alike."""

from collections.abc import Iterator
from dataclasses import replace

from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import DistinctTexts
from filters.outlines import outline_of_text
from filters.rules import Rules, loosened
from filters.rules.advice import Advice
from filters.rules.copies import CopyForm
from filters.urls.spelling import mask_credentials
from similarity.analysis.analyze import SiteReport, analyze
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Options, Site
from similarity.pages.kinds import WALL
from similarity.suggestions.advice import learn_advice
from similarity.suggestions.copies import counter_example
from similarity.suggestions.findings import Address, Finding, is_failure
from similarity.suggestions.sites import learn_site


class CrawlWithTexts(Crawl):
    def __init__(self, rules: Rules, base: str | None = None) -> None:
        super().__init__(rules, base)
        self._texts, self._text_numbers = self.enter_context(DistinctTexts()), dict[int, int]()

    def add_with_texts(self, parsed: CanonicalBatch) -> None:
        for index, detail in parsed.batch.details.items():
            outline = detail.response.outline if detail.response else ""
            if outline and not (
                detail.document and outline == outline_of_text(detail.document.text)
            ):
                continue  # It has markup, so the analysis judges it.
            if detail.document and parsed.canonicals[index] and not is_failure(detail.columns):
                self._text_numbers[self.records + index] = self._texts.number_of(
                    detail.document.text
                )
        self.add(parsed)

    def suggested_rules(self, scope: Scope, by_place: bool = False) -> Iterator[Finding]:
        """Yield the rules that change a URL in scope. Those out of scope are evidence too.

        Examples name a URL as it was written but for a password, or by its place in the collection.
        """
        self._texts.close_to_new()
        for report in analyze_sites(self, Options(self.rules)):
            in_scope = _in_scope(report, scope) if scope else None
            if report.site.size < 2 or in_scope == set():
                continue
            for finding in learn_site(self._addresses(report, by_place), self._texts.load):
                steps = finding.difference.rules.steps
                if in_scope is None or any(loosened(url, steps) != url for url in in_scope):
                    yield finding

    def advice(self, scope: Scope, held: Advice) -> tuple[Advice, dict[CopyForm, str]]:
        """Add the traps and copy forms that the responses prove, and that touch a URL in scope.

        Also return each held form that this crawl contradicts, with a URL that does.
        """
        advice, contradicted = held, dict[CopyForm, str]()
        for site in self.sites():
            if not site.visits:
                continue
            report = analyze(_without_rules(site), Options())
            for form in held.copies:
                if url := counter_example(form, report.fetched):
                    contradicted[form] = mask_credentials(url)
            learned = learn_advice(report, held)
            advice = advice.union(
                _touching(learned, _in_scope(report, scope)) if scope else learned
            )
        return advice, contradicted

    def _addresses(self, report: SiteReport, by_place: bool) -> list[Address]:
        addresses: dict[str, Address] = {}
        for number, written, _, _, canonical in report.site.records():
            if canonical not in addresses:
                url = report.fetched.get(canonical)
                verdicts = [url.verdict] if url and url.visit else []
                if verdicts and verdicts[0].kind == WALL:  # It is no evidence against a rule.
                    verdicts = [verdicts[0]._replace(content=0, title=0)]
                has_content = bool(url and url.visit and url.visit.content)
                label = self.places[number] if by_place else mask_credentials(written)
                addresses[canonical] = Address(label, canonical, [], verdicts, has_content)
            if number in self._text_numbers:
                addresses[canonical].texts.append(self._text_numbers[number])
        return list(addresses.values())


def _without_rules(site: Site) -> Site:
    """A crawler must request a URL that exists, which a canonical form under rules may not."""
    return site._replace(
        records=lambda: ((*record[:4], record[3]) for record in site.records()),
        requests=(),  # The advice touches only a plain GET.
    )


def _touching(advice: Advice, urls: set[str]) -> Advice:
    patterns = {trap.pattern for trap in map(advice.trap_of, urls) if trap}
    return replace(
        advice,
        traps=frozenset(trap for trap in advice.traps if trap.pattern in patterns),
        copies=frozenset(form for form in advice.copies if any(map(form.applied, urls))),
    )


def _in_scope(report: SiteReport, scope: Scope) -> set[str]:
    return {url.canonical for url in report.urls() if not scope.reason(url.url, url.response)}
