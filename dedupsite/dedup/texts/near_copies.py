"""Clusters a run's documents. A crawled page is compared by its main content."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.spools import DistinctTexts
from dedupsite.dedup.texts.documents import NO_TEXT, Documents
from filters.responses import Response
from filters.rules import Rules
from similarity.analysis.analyze import SiteReport
from similarity.analysis.results import analyze_sites
from similarity.analysis.sites import Options, Record
from similarity.analysis.unfetched import rank_of
from similarity.lsh.methods import Method
from similarity.pages import kinds
from similarity.pages.content.texts import main_text, product_name
from similarity.pages.ranking import Rank

if TYPE_CHECKING:
    from similarity.texts.cluster import TextCluster


class Page(NamedTuple):
    rank: Rank  # Content comes before its views, and then the best URL of each page.
    text: int | None  # The number of its main text, unless its record came with a text.
    product: str  # Its site and name, if it offers one.


class CrawledPages(Crawl):
    """A record's id is its position in the run, as in `Documents`."""

    def __init__(self, rules: Rules, base: str | None) -> None:
        super().__init__(rules, base)
        self.texts = self.enter_context(DistinctTexts())
        self._outline_numbers: dict[int, int] = {}

    def pages(self, records: Documents) -> dict[int, Page]:
        """Return the fetched records that have a document, by position."""
        reports = analyze_sites(self, Options(self.rules)) if self.fetched else ()
        return dict(page for report in reports for page in self._pages_of(report, records))

    def _pages_of(self, report: SiteReport, records: Documents) -> Iterator[tuple[int, Page]]:
        for position, _, _, _, canonical in report.site.records() if report.fetched else ():
            if position not in self._outline_numbers or records.numbers[position] == NO_TEXT:
                continue
            url, outline = report.fetched[canonical], self._outline_numbers[position]
            assert url.visit
            is_copy = url.verdict.page != url.id or url.visit.outline != outline
            is_content = url.verdict.kind == kinds.CONTENT
            rank = not is_content, is_copy, *rank_of(url, report.ranking)
            reader = report.reader_of(url.visit)
            if not (reader and outline and url.visit.is_page) or records.came_with_text(position):
                yield position, Page(rank, None, "")
                continue
            content = reader.read(replace(url.visit, outline=outline))
            text, name = main_text(content, reader), is_content and product_name(content)
            number = self.texts.number_of(text) if text else NO_TEXT
            yield position, Page(rank, number, f"{report.site.name} {name}" if name else "")

    def _add_response(self, site: str, record: Record, response: Response) -> int:
        self._outline_numbers[record[0]] = outline = super()._add_response(site, record, response)
        return outline


def near_copies(
    records: Documents, pages: Mapping[int, Page], main_texts: DistinctTexts, method: Method
) -> list["TextCluster"]:
    """Each cluster's representative is its best page. Two products of a shop are never in one."""
    from similarity.texts.cluster import Texts, clusters_of

    if not pages:
        texts = Texts(records.texts.text, records.texts.lengths, records.hosts)
        return clusters_of(records.numbers, texts, method)

    def text_at(position: int) -> tuple[DistinctTexts, int]:
        page = pages.get(position)
        if page is None or page.text is None:
            return records.texts, records.numbers[position]
        return main_texts, page.text

    def clustered(positions: Sequence[int]) -> list["TextCluster"]:
        numbers, hosts = dict[tuple[DistinctTexts, int], int](), list[str]()
        for position in positions:
            if numbers.setdefault(text_at(position), len(numbers)) == len(hosts):
                hosts.append(records.hosts[records.numbers[position]])
        distinct = list(numbers)
        lengths = [spool.lengths[number] for spool, number in distinct]
        texts = Texts(lambda n: distinct[n][0].text(distinct[n][1]), lengths, hosts)
        found = clusters_of([numbers[text_at(position)] for position in positions], texts, method)
        return [cluster.renumbered(positions) for cluster in found]

    with_text = (n for n in range(len(records)) if text_at(n)[1] != NO_TEXT)
    ranked = sorted(with_text, key=lambda n: pages[n].rank if n in pages else ())
    clusters, set_apart = [], defaultdict[str, list[int]](list)
    for cluster in clustered(ranked):
        product, members = _product_at(cluster.representative, pages), []
        for member in cluster.members:
            if (own := _product_at(member.position, pages)) and own != product:
                set_apart[own].append(member.position)
            else:
                members.append(member)
        if members[1:]:
            clusters.append(replace(cluster, members=members))
    for positions in set_apart.values():
        clusters += (
            clustered(sorted(positions, key=lambda n: pages[n].rank)) if positions[1:] else ()
        )
    return sorted(clusters, key=lambda cluster: (-len(cluster.members), cluster.members[0]))


def _product_at(position: int, pages: Mapping[int, Page]) -> str:
    return pages[position].product if position in pages else ""
