"""Maps an old crawl to a new one. The command and the site's job both come here."""

import pickle
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator

from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import Spool
from dedupsite.readers.fields.responses import title_in
from filters.messages import gettext_noop
from filters.rules import Rules
from similarity.analysis.analyze import SiteReport
from similarity.analysis.results import analyze_sites, judged_urls
from similarity.analysis.sites import DistinctUrl, Options
from similarity.migration.matching import match_pages
from similarity.migration.moves import Move, moves_of
from similarity.migration.pages import Page
from similarity.pages import evidence, kinds
from similarity.pages.content.texts import main_text
from similarity.pages.forms import without_noise, without_tracking
from similarity.pages.redirects import target_of

NO_OLD_PAGES = gettext_noop("the old crawl has no page")
NO_NEW_PAGES = gettext_noop("the new crawl has no page")
MAX_COMPARED_CHARACTERS, EXCERPT_CHARACTERS = 20_000, 300

Batches = Iterable[tuple[str, CanonicalBatch]]
PageWithText = tuple[Page, str]


class NothingToMap(Exception):
    """The message says which crawl has no page."""


def site_pages(batches: Batches, rules: Rules, base: str | None) -> Iterator[PageWithText]:
    """Yield a crawl's pages in its order. What is missing or redirects to nowhere is no page."""
    with _SitePages(rules, base) as crawl:
        for _, parsed in batches:
            crawl.add(parsed)
        yield from crawl.pages()


def migration_map(
    old: Iterable[PageWithText], new: Iterable[PageWithText], scope: Scope | None = None
) -> list[Move]:
    """Return a move for each old page in scope. Every other is still a rival in the matching.

    Raises NothingToMap.
    """
    with Spool() as texts, Spool() as vectors:
        sides: tuple[list[Page], list[Page]] = [], []
        for pages, given, lack in zip(sides, (old, new), (NO_OLD_PAGES, NO_NEW_PAGES), strict=True):
            for page, text in given:
                pages.append(page)
                texts.append(text.encode())
            if not pages:
                raise NothingToMap(lack)

        def read_texts() -> Iterator[str]:
            return (texts.read(number).decode() for number in range(len(texts)))

        moves = moves_of(*sides, match_pages(*sides, read_texts, vectors))
        return [
            move
            for page, move in zip(sides[0], moves, strict=True)
            if not (scope and scope.reason(page.url, page.response, False))
        ]


class _SitePages(Crawl):
    def __init__(self, rules: Rules, base: str | None) -> None:
        super().__init__(rules, base)
        self._spool = self.enter_context(Spool())
        self._described: dict[int, int] = {}  # Where a record's title, heading and text wait.
        self._addresses: defaultdict[str, dict[str, None]] = defaultdict(dict)  # By canonical form.

    def add(self, parsed: CanonicalBatch, left_out: Container[int] = ()) -> None:
        for index, detail in parsed.batch.details.items():
            if not (detail.response and detail.response.outline):
                text = detail.document.text if detail.document else ""
                if (title := title_in(detail.columns)) or text:
                    self._describe(self.records + index, title, "", text)
        super().add(parsed, left_out)

    def pages(self) -> Iterator[PageWithText]:
        options, members = Options(self.rules), defaultdict[int, list[DistinctUrl]](list)
        reports = map(self._read_site, analyze_sites(self, options))
        for url in sorted(judged_urls(reports, options), key=lambda url: url.id):
            members[url.verdict.page].append(url)
        for number, urls in members.items():
            best = next(url for url in urls if url.id == number)
            if not _leads_nowhere(best):
                yield self._page(best, urls)

    def _read_site(self, report: SiteReport) -> SiteReport:
        for _, _, url, _, canonical in report.site.records():
            self._addresses[canonical][_as_requested(url, canonical)] = None
        for own in report.fetched.values():
            visit = own.visit
            assert visit
            is_page = own.verdict.page == own.id and visit.is_page and not visit.is_wall
            if is_page and visit.outline and (reader := report.reader_of(visit)):
                content = reader.read(visit)
                self._describe(own.id, visit.title, content.heading, main_text(content, reader))
        return report

    def _describe(self, record: int, title: str, heading: str, text: str) -> None:
        description = title, heading, text[:MAX_COMPARED_CHARACTERS]
        self._described[record] = self._spool.append(pickle.dumps(description))

    def _page(self, best: DistinctUrl, members: list[DistinctUrl]) -> PageWithText:
        visit, url = best.visit, _as_requested(best.url, best.canonical)
        if without_tracking(best.canonical) != best.canonical:
            url = without_tracking(best.canonical)
        addresses = (address for own in members for address in self._addresses.pop(own.canonical))
        page = Page(url, [address for address in addresses if address != url], best.response)
        if visit and (visit.is_wall or not visit.is_page or best.verdict.kind == kinds.WALL):
            return page._replace(is_answered=False), ""
        title, heading, text = visit.title if visit else "", "", ""
        if described := [n for n in (best.id, *best.duplicates) if n in self._described]:
            title, heading, text = pickle.loads(self._spool.read(self._described[described[0]]))
        return page._replace(
            title=title,
            heading=heading,
            excerpt=text[:EXCERPT_CHARACTERS],
            kind=best.verdict.kind if visit and visit.content else "",
            is_view=self._is_view(best),
        ), text

    def _is_view(self, url: DistinctUrl) -> bool:
        if not url.response:
            return False
        declared = url.response.canonical and target_of(url.url, url.response.canonical, self.rules)
        # A staging site often declares the live host.
        paths = {without_noise(each).split("/", 3)[3] for each in (declared, url.canonical) if each}
        return url.verdict.kind == kinds.VIEW or len(paths) > 1


def _as_requested(url: str, canonical: str) -> str:
    return url if "#" in canonical else url.partition("#")[0]


def _leads_nowhere(url: DistinctUrl) -> bool:
    doubt = url.verdict.evidence
    return url.verdict.kind == kinds.MISSING or doubt in (evidence.UNFETCHED, evidence.LOOP)
