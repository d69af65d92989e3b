"""What an index must do to get from earlier documents to a new crawl's."""

import pickle
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from dedupsite.dedup.corpus.document_list import COLUMNS, DocumentList, text_hash
from dedupsite.dedup.corpus.earlier_documents import checked
from dedupsite.dedup.spools import Spool
from filters import InvalidURL
from filters.messages import gettext_noop
from filters.responses import Response
from filters.rules import Rules
from filters.urls.fingerprints import short_key
from similarity.analysis.sites import DistinctUrl
from similarity.changes.edits import Line, edits_between
from similarity.changes.kinds import ADDED, CHANGED, GONE, MOVED, UNCHANGED
from similarity.changes.site_wide import Group, SiteWide
from similarity.pages import evidence, kinds
from similarity.pages.content.clocks import only_time_has_passed
from similarity.pages.visits import Visit

UNSEEN = gettext_noop("unseen")
CHANGE_COLUMNS = {"change": str, **COLUMNS, "old_url": str}
MIN_LONG_LINE = 100  # Characters. A shorter one may be a heading, a date or an address.
_NONE = -1
_HAS_LEFT, _STILL_ANSWERS = 1, 2  # What the new crawl shows of an earlier document's URL.

Row = dict[str, Any]


class DocumentChanges(Spool):
    """Make it before the list is judged. The earlier rows wait on disk. Raises InputError."""

    def __init__(self, earlier: Iterable[Any], documents: DocumentList) -> None:
        super().__init__()
        self._documents, self._rules = documents, documents.rules
        self._by_url, self._by_alias = dict[int, int](), dict[int, int]()
        self._by_id: dict[str, int] = {}  # Of those with no URL.
        self._ids: set[int] = set()
        for number, given in enumerate(earlier):
            self.append(pickle.dumps(row := checked(given, number + 1)))
            self._ids.add(short_key(row["id"]))
            if row["url"]:
                self._by_url.setdefault(_key(row["url"], self._rules), number)
            else:
                self._by_id[row["id"]] = number
            self._by_alias.update((_key(url, self._rules), number) for url in row["aliases"])
        self._fates = bytearray(len(self))
        documents.was_a_document = lambda canonical: short_key(canonical) in self._by_url
        documents.on_judged = self._note
        self.counts = dict.fromkeys((ADDED, CHANGED, MOVED, GONE, UNSEEN, UNCHANGED), 0)

    def differences(self) -> Iterator[Row]:
        """Yield and count rows with CHANGE_COLUMNS. One that is gone or unseen is as it was."""
        for change, row, old_url in self._rows():
            self.counts[change] += 1
            if change != UNCHANGED:
                yield {"change": change, **row} | ({"old_url": old_url} if old_url else {})

    def state(self) -> Iterator[Row]:
        """Yield what an index holds once it has taken the differences."""
        return (row for change, row, _ in self._rows() if change != GONE)

    def _rows(self) -> Iterator[tuple[str, Row, str | None]]:
        partners, taken = self._partners
        for position, (row, *_) in enumerate(self._documents.documents()):
            if (number := partners[position]) == _NONE:
                yield ADDED, row | {"id": self._unused(row["id"])}, None
                continue
            old = self._old(number)
            kept = ("id", "text", "hash", "fetched") if position in self._excused else ("id",)
            row |= {name: old[name] for name in kept}
            if self._has_moved(number, old, row):
                yield MOVED, row, old["url"]
                continue
            if old["url"]:
                urls = dict.fromkeys([old["url"], row["url"], *row["aliases"]])
                row |= {"url": old["url"], "aliases": [*urls][1:]}
            is_same = (old["hash"], old["title"]) == (row["hash"], row["title"])
            yield UNCHANGED if is_same else CHANGED, row, None
        for number in range(len(self)):
            if not taken[number]:
                yield GONE if self._fates[number] else UNSEEN, self._old(number), None

    def _note(self, url: DistinctUrl) -> None:
        """A wall or a failure says nothing about a document."""
        if (number := self._by_url.get(short_key(url.canonical))) is None or not url.visit:
            return
        verdict = url.verdict
        if verdict.kind == kinds.MISSING or verdict.evidence == evidence.REDIRECT:
            self._fates[number] = _HAS_LEFT
        elif verdict.page != url.id and verdict.kind != kinds.WALL:
            is_renamed = url.visit.declared_canonical not in ("", url.visit.url_without_tracking)
            self._fates[number] = _HAS_LEFT if is_renamed else _STILL_ANSWERS

    @cached_property
    def _partners(self) -> tuple["array[int]", bytearray]:
        """Return each new document's earlier one, and which of those are taken.

        The surest sign chooses first: the URL, then any alias, then the text.
        """
        partners, taken = array("i"), bytearray(len(self))
        by_alias, by_text = list[tuple[int, int]](), defaultdict[int, list[int]](list)

        def take(position: int, number: int | None) -> None:
            if number is not None and partners[position] == _NONE and not taken[number]:
                partners[position], taken[number] = number, True

        for position, (row, *_) in enumerate(self._documents.documents()):
            partners.append(_NONE)
            keys = [_key(url, self._rules) for url in (row["url"], *row["aliases"]) if url]
            take(position, self._by_url.get(keys[0]) if keys else self._by_id.get(row["id"]))
            if partners[position] == _NONE:
                found = (known.get(key) for known in (self._by_url, self._by_alias) for key in keys)
                by_alias += ((position, number) for number in found if number is not None)
                for key in {*_text_keys(row)}:
                    by_text[key].append(position)
        for position, number in by_alias:
            take(position, number)
        for number in range(len(self)) if by_text else ():
            if not taken[number]:
                # One that was only not fetched may be a sibling, so it needs the very same text.
                exact, loose = _text_keys(self._old(number))
                alike = by_text.get(exact) or by_text.get(
                    loose if self._fates[number] else exact, []
                )
                if len(alike) == 1:
                    take(alike[0], number)
        return partners, taken

    @cached_property
    def _excused(self) -> set[int]:
        """The documents whose texts differ only in clocks, ages and counters, as for `compare`."""
        partners, _ = self._partners
        sites, edited = (
            defaultdict[str, SiteWide](SiteWide),
            dict[int, tuple[str, list[Group | None]]](),
        )
        unedited = array("i")
        for position, (row, record, _) in enumerate(self._documents.documents()):
            if partners[position] == _NONE or not row["url"]:
                continue
            if (old := self._old(partners[position]))["hash"] == row["hash"]:
                unedited.append(partners[position])
                continue
            common = self._documents.common_lines.get(record, ())
            before, after, then, now = _lines(old), _lines(row), _visit(old), _visit(row)
            edits = [
                edit
                for edit in edits_between(before, after)
                if not only_time_has_passed((edit.old, then), (edit.new, now))
                and ((edit.old and edit.new) or (edit.old or edit.new).lstrip("-> ") not in common)
            ]
            groups = sites[_host(row)].add(partners[position], "", before, edits, None)
            if None not in groups:
                edited[position] = _host(row), groups
        for number in unedited if any(groups for _, groups in edited.values()) else ():
            if (host := _host(old := self._old(number))) in sites:
                sites[host].add(number, "", _lines(old), [], None)
        return {
            position
            for position, (host, groups) in edited.items()
            if all(map(sites[host].is_site_wide, groups))
        }

    def _has_moved(self, number: int, old: Row, row: Row) -> bool:
        """Another of its URLs may rank first in this crawl, while the earlier one is as good."""
        if not old["url"] or _key(old["url"], self._rules) == _key(row["url"], self._rules):
            return False
        is_known = self._by_alias.get(_key(row["url"], self._rules)) == number
        return self._fates[number] == _HAS_LEFT or not (is_known or self._fates[number])

    def _unused(self, wanted: str) -> str:
        """A page may be added at the URL from which another has moved with its id."""
        while short_key(wanted) in self._ids:
            wanted = text_hash(wanted)
        return wanted

    def _old(self, number: int) -> Row:
        row: Row = pickle.loads(self.read(number))
        return row


def _key(url: str, rules: Rules) -> int:
    with suppress(InvalidURL):
        url = rules.canonical(url)
    return short_key(url)


def _text_keys(row: Row) -> tuple[int, int]:
    """The second has only the long lines, since a renamed page has another heading."""
    long = "\n".join(line for line in row["text"].split("\n") if len(line) >= MIN_LONG_LINE)
    return short_key(row["text"]), short_key(long or row["text"])


def _lines(row: Row) -> list[Line]:
    return [Line("", line) for line in row["text"].split("\n") if line]


def _host(row: Row) -> str:
    return str(row["url"]).partition("//")[2].partition("/")[0]


def _visit(row: Row) -> Visit:
    return Visit("", "", Response(time="".join(filter(str.isdecimal, str(row["fetched"])))[:14]))
