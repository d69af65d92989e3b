"""One side of a comparison: all its URLs, and the analysis of those that were fetched."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import partial

from dedupsite.dedup.crawl import Crawl
from dedupsite.dedup.keys import is_request, memory_keys
from dedupsite.dedup.run import Outcomes
from dedupsite.dedup.scope import Scope
from dedupsite.readers import Detail
from dedupsite.readers.fields.responses import with_text
from filters.responses import Response
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from filters.urls.canonical import host_of
from similarity.analysis.analyze import analyze
from similarity.analysis.sites import Options, Site, site_of
from similarity.changes.contents import Version
from similarity.changes.statuses import Fetched, Side
from similarity.pages.content.main_content import ContentReader
from similarity.pages.forms import without_noise
from similarity.pages.redirects import merge_response
from similarity.pages.visits import Visit


class ComparedCrawl(Crawl):
    """A URL is known by its key, which for a request takes in the method and the body."""

    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self.urls: dict[Hashable, str] = {}
        self.side = Side(self.urls)
        self.base: str | None = None
        self.keys_by_site = defaultdict[str, list[Hashable]](list)  # Of the fetched URLs.
        self.requests: dict[Hashable, Detail] = {}
        self._keys: dict[int, Hashable] = {}  # These two are by the ids of fetched records.
        self._data: dict[int, int] = {}
        self._answered_requests = defaultdict[str, dict[Hashable, Visit]](dict)  # By site.
        self._sites: dict[str, Site] = {}

    def read(self, batches: Iterable[Outcomes]) -> None:
        for outcomes in batches:
            parsed, batch = outcomes.parsed, outcomes.parsed.batch
            keys, self.base = memory_keys(parsed), outcomes.base
            self.urls.update((keys[n], text) for n in outcomes.new if (text := batch.texts[n]))
            plain = set()
            for index, detail in sorted(batch.details.items()):
                if not (canonical := parsed.canonicals[index]):
                    continue
                if not (response := detail.response) and detail.document:
                    # With no status it is no evidence of copies, but it can still have changed.
                    response = with_text(Response(), detail.document.text)
                    batch.details[index] = detail._replace(response=response)
                if response:
                    self._keys[self.records + index] = keys[index]
                    self._data[self.records + index] = self._outlines.put_aside(response.data)
                if is_request(detail):
                    self.requests[keys[index]] = Detail({}, detail.method, detail.body[:1])
                    url = absolute_url(batch.texts[index], self.base)
                    self._add_answer(Visit(url, canonical), response, self.records + index)
                elif response:
                    plain.add(index)
            self._base = self.base
            if plain:
                self.add(parsed, {*range(len(batch))} - plain)
            else:
                self.records += len(batch)
        self._sites = {site.name: site for site in self.sites()}

    def site_names(self) -> list[str]:
        return [*self._sites, *self._answered_requests]

    def judge_site(self, name: str) -> dict[Hashable, Version]:
        """Add its URLs to `side`. Returns those that gave a page."""
        versions = {}
        for key, fetched, reader in (*self._analyzed(name), *self._requested(name)):
            self.side.fetched[key] = fetched
            self.keys_by_site[name].append(key)
            if (visit := fetched.visit).is_page:
                number = self._data.get(visit.response_record)
                data = partial(self._outlines.text, number) if number else None
                versions[key] = Version(visit, fetched.page, reader, data)
        return versions

    def is_in(self, key: Hashable, scope: Scope) -> bool:
        if key not in self.urls:
            return False
        url, fetched = absolute_url(self.urls[key], self.base), self.side.fetched.get(key)
        has_body = key in self.requests and bool(self.requests[key].body)
        return not scope.reason(url, fetched.visit.response if fetched else None, has_body)

    def _add_answer(self, request: Visit, response: Response | None, record: int) -> None:
        if response:
            visits = self._answered_requests[site_of(host_of(request.canonical))]
            visit, outline = visits.setdefault(self._keys[record], request), response.outline
            number = self._outlines.put_aside(outline)
            merge_response(visit, request.url, response, number, self.rules, record)

    def _analyzed(self, name: str) -> Iterator[tuple[Hashable, Fetched, ContentReader | None]]:
        if name in self._sites:
            report = analyze(self._sites[name], Options(self.rules))
            for url in report.fetched.values():
                assert url.visit
                fetched = Fetched(url.visit, self._keys[url.verdict.page], url.verdict.evidence)
                yield self._keys[url.id], fetched, report.reader_of(url.visit)

    def _requested(self, name: str) -> Iterator[tuple[Hashable, Fetched, ContentReader | None]]:
        """The analysis leaves them out, so they have a template of their own."""
        visits = self._answered_requests.get(name, {})
        for visit in visits.values():
            visit.url_without_tracking = without_noise(visit.canonical)
        pages = [visit for visit in visits.values() if visit.outline and visit.is_page]
        reader = ContentReader(pages, self._outlines.load) if pages else None
        return ((key, Fetched(visit, key), reader) for key, visit in visits.items())
