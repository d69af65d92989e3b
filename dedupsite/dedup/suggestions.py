"""Looks for the rules that a crawl bears out, for the command and for the site's job alike."""

from collections.abc import Iterator

from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import DistinctTexts
from filters.rules import Rules
from similarity.analysis.analyze import SiteReport
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Options
from similarity.suggestions.findings import Address, Finding, is_failure
from similarity.suggestions.sites import learn_site


class CrawlWithTexts(Crawl):
    def __init__(self, rules: Rules, base: str | None = None) -> None:
        super().__init__(rules, base)
        self._texts, self._text_numbers = self.enter_context(DistinctTexts()), dict[int, int]()

    def add_with_texts(self, parsed: CanonicalBatch) -> None:
        for index, detail in parsed.batch.details.items():
            if detail.document and parsed.canonicals[index] and not is_failure(detail.columns):
                self._text_numbers[self.records + index] = self._texts.number_of(
                    detail.document.text
                )
        self.add(parsed)

    def suggested_rules(self, scope: Scope, by_place: bool = False) -> Iterator[Finding]:
        """Examples name a URL as it was written, or by its place in the collection."""
        self._texts.close_to_new()
        for report in analyze_sites(self, Options(self.rules)):
            if report.site.size > 1:
                yield from learn_site(self._addresses(report, scope, by_place), self._texts.load)

    def _addresses(self, report: SiteReport, scope: Scope, by_place: bool) -> list[Address]:
        addresses: dict[str, Address] = {}
        left_out, narrows = set[str](), bool(scope)
        for number, written, url, _, canonical in report.site.records():
            if canonical not in addresses:
                fetched = report.fetched.get(canonical)
                visit = fetched.visit if fetched else None
                # A wall in a page's place is no evidence against a rule.
                judged = fetched and visit and not visit.is_generic_response
                verdicts = [fetched.verdict] if fetched and judged else []
                label = self.places[number] if by_place else written
                addresses[canonical] = Address(label, canonical, [], verdicts)
                if narrows and scope.reason(url, visit.response if visit else None):
                    left_out.add(canonical)
            if number in self._text_numbers:
                addresses[canonical].texts.append(self._text_numbers[number])
        return [address for canonical, address in addresses.items() if canonical not in left_out]
