"""The documents of some records: each content page once, with its own text."""

import pickle
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from ada_url import join_url

from dedupsite.dedup.clean.clean_list import CleanList
from dedupsite.dedup.corpus.moves import Moves
from dedupsite.dedup.keys import CanonicalBatch, is_request
from dedupsite.dedup.outcomes import Sighting
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import Spool
from dedupsite.readers.fields.responses import title_in
from filters.messages import gettext_noop
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from filters.urls.canonical import canonical_url, host_of
from filters.urls.fingerprints import fingerprint
from similarity.analysis.analyze import SiteReport
from similarity.analysis.results import Decisions
from similarity.analysis.sites import DistinctUrl, Options, Site
from similarity.documents.language import language_of
from similarity.documents.own_blocks import DocumentReader
from similarity.documents.rendering import markdown, plain_text
from similarity.lsh.methods import Method
from similarity.pages import kinds
from similarity.pages.content.blocks import Block
from similarity.pages.content.main_content import ContentReader
from similarity.pages.content.texts import product_name
from similarity.pages.content.titles import own_title, site_names

NO_TEXT = gettext_noop("the crawl has no text of it")
NOT_TEXT = gettext_noop("it is neither HTML nor text")
TEXT_DROPPED = gettext_noop("a decision dropped its text")
NEAR_COPY = gettext_noop("a near-duplicate")
COLUMNS = {
    "id": str,
    "url": str,
    "aliases": [str],
    **dict.fromkeys(["title", "language", "text", "hash", "fetched"], str),
}
# The analysis takes about 4 KB for each. A larger site is analysed in parts.
MAX_FETCHED_AT_ONCE = 100_000
_NONE = -1


class _Text(NamedTuple):
    id: str
    title: str
    language: str | None
    text: str
    fetched: str
    record: int  # The one whose text it is.
    product: str = ""


class Document(NamedTuple):
    row: dict[str, Any]  # It has COLUMNS.
    record: int  # The id of the record that gave its text.
    listed: int  # That of the record whose URL it has.


class DocumentList(CleanList):
    """Call `read`, `judge` with the purpose `content`, and then `documents`."""

    max_fetched_at_once = MAX_FETCHED_AT_ONCE
    keeps_responses = False

    def __init__(
        self, rules: Rules, base: str | None, explains: bool, as_markdown: bool = False
    ) -> None:
        super().__init__(rules, base, explains)
        self._as_markdown, self._moves = as_markdown, Moves()
        self._spool, self._addresses = self.enter_context(Spool()), self.enter_context(Spool())
        self._own_texts = array("i")  # These two are by record, and number pieces of the spool.
        self._listed_texts = array("i")
        # Of earlier documents, by `Document.record`: the lines that may be the template's.
        self.common_lines: dict[int, tuple[str, ...]] = {}
        # Both take a URL. An earlier document stays one, although it may now look like a list.
        self.was_a_document: Callable[[str], bool] = lambda _: False
        self.on_judged: Callable[[DistinctUrl], None] = lambda _: None

    def _note_unanalyzed(self, name: str, parsed: CanonicalBatch) -> None:
        self._moves.add(name, parsed.batch)
        super()._note_unanalyzed(name, parsed)

    def add(self, parsed: CanonicalBatch, left_out: Container[int] = ()) -> None:
        batch, base = parsed.batch, parsed.batch.base or self._base
        self._own_texts.extend([_NONE] * len(batch))
        self._listed_texts.extend([_NONE] * len(batch))
        for text, canonical in zip(batch.texts, parsed.canonicals, strict=True):
            self._addresses.append(absolute_url(text, base).encode() if canonical else b"")
        for index, detail in batch.details.items():
            has_text = detail.document and detail.document.text.strip()
            if has_text and not (
                detail.response or is_request(detail) or index in batch.rejections
            ):
                self._keep_column_text(parsed, index)
        super().add(parsed, left_out)

    def drop_near_copies(self, method: Method) -> None:
        """They become aliases of the first of their cluster. Two products never do."""
        from similarity.texts.cluster import Texts, clusters_of

        listed, lengths, hosts = array("i", self._states.listed()), array("q"), []
        products: dict[int, str] = {}
        for position, number in enumerate(listed):
            text, url = self._text_of(number), self._address(number)
            lengths.append(len(text.text))
            hosts.append((url and sys.intern(host_of(canonical_url(url)))) or None)
            products |= {position: text.product} if text.product else {}
        texts = Texts(lambda position: self._text_of(listed[position]).text, lengths, hosts)
        for cluster in clusters_of(range(len(listed)), texts, method):
            first = cluster.representative
            for position, _, _ in cluster.members:
                if position != first and products.get(position) in (None, products.get(first)):
                    self._drop(listed[position], listed[first], NEAR_COPY)

    @property
    def count(self) -> int:
        return sum(1 for _ in self._states.listed())

    def documents(self) -> Iterator[Document]:
        """Yield them in input order."""
        first_alias, next_alias = (array("i", [_NONE]) * self.records for _ in range(2))
        for number in reversed(range(self.records)):
            if (kept := self._states.kept_for(number)) not in (None, number):
                assert kept is not None
                next_alias[number], first_alias[kept] = first_alias[kept], number
        for number in self._states.listed():
            url, text, alias = self._address(number), self._text_of(number), first_alias[number]
            aliases, records = {url: None}, [number]
            while alias != _NONE:
                records.append(alias)
                aliases[self._address(alias)], alias = None, next_alias[alias]
            if origin := self._moves.origin(records, self._address):
                text = text._replace(id=text_hash(origin))
            yield Document(_row(text, url, [*filter(None, [*aliases][1:])]), text.record, number)

    def judge(self, options: Options, decisions: Decisions, scope: Scope) -> None:
        for record in decisions.dropped_texts:
            self._own_texts[record] = _NONE
        super().judge(options, decisions, scope)

    def _report(self, site: Site, options: Options) -> SiteReport:
        report = super()._report(site, options)
        pages = defaultdict[ContentReader, list[DistinctUrl]](list)
        for url in report.fetched.values():
            if (visit := url.visit) and self._is_wanted(url) and (own := report.reader_of(visit)):
                pages[own].append(url)
        for reader, urls in pages.items():
            self._keep_page_texts(reader, urls)
        return report

    def _is_wanted(self, url: DistinctUrl) -> bool:
        visit, kind = url.visit, url.verdict.kind
        if not (visit and visit.outline and visit.is_page) or kind in (kinds.WALL, kinds.MISSING):
            return False
        if url.id in self._decisions.kept:
            return True
        is_content = kind == kinds.CONTENT or self.was_a_document(url.canonical)
        return url.verdict.page == url.id and is_content

    def _keep_page_texts(self, reader: ContentReader, urls: list[DistinctUrl]) -> None:
        visits = [url.visit for url in urls if url.visit]
        own, names = DocumentReader(reader, visits), site_names(visit.title for visit in visits)
        for url, visit in zip(urls, visits, strict=True):
            routes = (v for v in (visit.routes or {}).values() if v.response_record in url.routes)
            for record, page in ((url.id, visit), *((v.response_record, v) for v in routes)):
                assert page.response
                if page.response_record in self._decisions.dropped_texts:
                    continue
                blocks, content = own.blocks(page), reader.read(page)
                if not (plain := plain_text(blocks)) or reader.is_blank(content):
                    continue
                render: Callable[[Sequence[Block]], str] = plain_text
                if self._as_markdown:
                    render = partial(markdown, resolve=partial(_resolved, reader.base_of(page)))
                text = _Text(
                    text_hash(page.canonical),
                    own_title(page.title, names) or content.heading,
                    language_of(plain, page.response.language),
                    render(blocks) if self._as_markdown else plain,
                    page.last_seen,
                    page.response_record,
                    product_name(content),
                )
                self._own_texts[record] = self._spool.append(pickle.dumps(tuple(text)))
                if self.was_a_document(page.canonical):
                    lines = (render([block]) for block in own.common_blocks(page))
                    self.common_lines[page.response_record] = tuple(map(sys.intern, lines))

    def _keep_column_text(self, parsed: CanonicalBatch, index: int) -> None:
        """A record that came with a text and no response is a document as it stands."""
        detail, canonical = parsed.batch.details[index], parsed.canonicals[index]
        assert detail.document
        text, record = detail.document.text, self.records + index
        given = Sighting("", 0, "", None, detail).identifier if "id" in detail.columns else None
        own_id = text_hash(canonical) if canonical else str(given or text_hash(text))
        own = _Text(own_id, title_in(detail.columns), language_of(text), text, "", record)
        self._own_texts[record] = self._spool.append(pickle.dumps(tuple(own)))

    def _record(self, url: DistinctUrl, decisions: Decisions, out_of_scope: str) -> None:
        self.on_judged(url)
        records = [url.id] if url.response else [url.id, *url.duplicates]
        latest = next((n for n in reversed(records) if self._own_texts[n] != _NONE), None)
        verdict = url.verdict
        if latest is not None:
            self._listed_texts[url.listed] = self._own_texts[latest]
            if verdict.page == url.id and verdict.stand_in is None:
                verdict = verdict._replace(stand_in=url.id, reason="")
        elif not decisions.removal(url.id, verdict.stand_in, verdict.reason):
            source = url.visit.response_record if url.visit and url.response else url.id
            reason = TEXT_DROPPED if source in decisions.dropped_texts else _lack(url)
            verdict, decisions = verdict._replace(stand_in=None, reason=reason), Decisions()
        routes = [number for number in url.routes if self._own_texts[number] != _NONE]
        for number in routes:
            self._listed_texts[number] = self._own_texts[number]
        super()._record(url._replace(verdict=verdict, routes=routes), decisions, out_of_scope)

    def _address(self, record: int) -> str:
        return self._addresses.read(record).decode()

    def _text_of(self, listed: int) -> _Text:
        return _Text(*pickle.loads(self._spool.read(self._listed_texts[listed])))


def text_row(sighting: Sighting) -> dict[str, Any]:
    """Return the row of a text that is not its URL's document. Its hash is its id."""
    document, title = sighting.detail.document, title_in(sighting.detail.columns)
    text = document.text if document else ""
    own = _Text(text_hash(text), title, language_of(text), text, "", _NONE)
    return _row(own, sighting.address, [])


def _row(text: _Text, url: str, aliases: list[str]) -> dict[str, Any]:
    cells = (
        *(text.id, url or None, aliases, text.title or None),
        *(text.language, text.text, text_hash(text.text), _timestamp(text.fetched)),
    )
    return dict(zip(COLUMNS, cells, strict=True))


def text_hash(text: str) -> str:
    return fingerprint(text).hex()


def _lack(url: DistinctUrl) -> str:
    """Return why a URL that may be content gives no document."""
    if url.visit and url.visit.is_page and not (url.visit.is_html or url.visit.outline):
        return NOT_TEXT
    return url.verdict.reason if url.verdict.page == url.id and url.verdict.reason else NO_TEXT


def _resolved(base: str, address: str) -> str:
    try:
        url = str(join_url(base, address)) if address else ""
    except ValueError:
        return ""
    return url if url.startswith(("http:", "https:", "ftp:", "mailto:")) else ""


def _timestamp(digits: str) -> str | None:
    d = digits
    return f"{d[:4]}-{d[4:6]}-{d[6:8]}T{d[8:10]}:{d[10:12]}:{d[12:]}Z" if digits else None
