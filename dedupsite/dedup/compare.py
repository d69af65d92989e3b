"""Compares two lists or crawls. The command and the site's job both come here."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from json.encoder import encode_basestring
from typing import Any

from dedupsite.dedup.compared_crawl import ComparedCrawl
from dedupsite.dedup.run import Outcomes
from dedupsite.dedup.scope import Scope
from filters.messages import gettext_noop
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from similarity.changes.contents import SiteComparison
from similarity.changes.ignored_text import IgnoredText
from similarity.changes.kinds import ADDED, GONE, NOT_FETCHED, UNCHANGED, Change, SiteChange
from similarity.changes.statuses import Changes
from similarity.pages.forms import without_tracking

NO_URLS = gettext_noop("it has no URLs, and only URLs can be compared")
_ADDED, _GONE, _UNCHANGED = Change(ADDED), Change(GONE), Change(UNCHANGED)
_UNSEEN = Change(GONE, note=NOT_FETCHED)


class NothingToCompare(Exception):
    """`side` is 0 for the old one, and 1 for the new."""

    def __init__(self, side: int) -> None:
        super().__init__(NO_URLS)
        self.side = side


class Comparison:
    """Both sides are judged whole. A scope then keeps the URLs that are in it on either.

    Raises NothingToCompare, and BadPattern if one of `ignored` takes too long.
    """

    def __init__(
        self,
        old: Iterable[Outcomes],
        new: Iterable[Outcomes],
        rules: Rules,
        ignored: IgnoredText | None = None,
    ) -> None:
        self._ignored, self._rules = ignored or IgnoredText(), rules
        self._compared, self._diffs = set[Hashable](), dict[Hashable, tuple[str, ...]]()
        self._site_changes: list[SiteChange] = []
        with ComparedCrawl(rules) as self._old, ComparedCrawl(rules) as self._new:
            for side, (crawl, batches) in enumerate([(self._old, old), (self._new, new)]):
                crawl.read(batches)
                if not crawl.urls:
                    raise NothingToCompare(side)
            for name in dict.fromkeys([*self._old.site_names(), *self._new.site_names()]):
                self._compare_site(name)
        sides = self._old.side, self._new.side
        self._changes = Changes(sides, self._compared, self._diffs, rules, self._ignored)

    def lines(self, scope: Scope, with_diff: bool) -> Iterator[tuple[str, str]]:
        """Yield each URL's change and its line of JSON: the old side's in order, then the new."""
        found, requests = self._changes.found, self._old.requests | self._new.requests
        narrowed = bool(scope)
        for key, url, usual in self._urls():
            if narrowed and not self._is_in(key, scope):
                continue
            if key in found or key in requests or usual.note:
                change = found.get(key, usual)
                yield change.change, self._line(key, url, change, with_diff)
            else:  # Most, and json.dumps is slow.
                name = usual.change
                yield name, f'{{"url": {encode_basestring(url)}, "change": "{name}"}}\n'

    def page_lines(self, scope: Scope, with_diff: bool) -> Iterator[tuple[str, str]]:
        """As `lines`, with one for each page. Its other URLs, on either side, are its `aliases`."""
        old, new, found = self._old, self._new, self._changes.found
        pages = self._pages()
        for best, keys in pages.items():
            if scope and not any(self._is_in(key, scope) for key in keys):
                continue
            if best not in old.urls:
                change = found.get(best, _ADDED)
            else:
                # A page that was fetched under another of its URLs this time has not gone.
                ranked = sorted(keys, key=lambda key: (key not in new.side.fetched, key != best))
                seen = (key for key in ranked if key in old.urls and key in new.urls)
                own = best if best in found else next(seen, None)
                change = _UNSEEN if own is None else found.get(own, _UNCHANGED)
            urls = {key: old.urls.get(key) or new.urls[key] for key in (best, *keys)}
            url = urls.pop(best)
            aliases = [alias for alias in urls.values() if alias != change.to]
            yield change.change, self._line(best, url, change, with_diff, aliases)

    def site_changes(self, scope: Scope) -> list[SiteChange]:
        """Return those of the sites that have a URL in scope, the most widespread first."""
        sides = self._old, self._new
        sites = {
            name
            for crawl in sides
            for name, keys in crawl.keys_by_site.items()
            if not scope or any(crawl.is_in(key, scope) for key in keys)
        }
        found = (change for change in self._site_changes if change.site in sites)
        return sorted(found, key=lambda change: (-change.pages, change.varies))

    def _compare_site(self, name: str) -> None:
        old, new = self._old.judge_site(name), self._new.judge_site(name)
        before, now = ([own.visit.title for own in side.values()] for side in (old, new))
        site = SiteComparison(before, now, self._ignored)
        for key, after in new.items():
            if key in old and site.add(key, old[key], after):
                self._compared.add(key)
        self._diffs.update(site.diffs())
        self._site_changes += site.site_changes(name)
        for crawl, own, other in ((self._old, old, new), (self._new, new, old)):
            for key, version in own.items():
                if key not in other and version.page == key:
                    fetched = crawl.side.fetched[key]
                    crawl.side.fetched[key] = fetched._replace(mark=site.mark(version))

    def _pages(self) -> dict[Hashable, list[Hashable]]:
        """Return the keys of each page by its best: the old crawl's pages, then those added."""
        old, new = self._page_of_each(self._old), self._page_of_each(self._new)
        heirs: dict[Hashable, Hashable] = {}  # The old page that a new one is.
        for key in sorted(
            old.keys() & new.keys(), key=lambda key: (key != new[key], key != old[key])
        ):
            heirs.setdefault(new[key], old[key])
        for arrival, key in self._changes.arrivals.items():
            heirs.setdefault(new[arrival], old[key])
        pages = defaultdict[Hashable, list[Hashable]](list)
        for key, page in old.items():
            pages[page].append(key)
        for key, page in new.items():
            if key not in old:
                pages[heirs.get(page, page)].append(key)
        return pages

    def _page_of_each(self, crawl: ComparedCrawl) -> dict[Hashable, Hashable]:
        """A URL that was not fetched is one page with those that differ from it in tracking."""
        fetched = crawl.side.fetched
        plain = {without_tracking(own.visit.canonical): own.page for own in fetched.values()}
        pages = {}
        for key, url in crawl.urls.items():
            if key in fetched or key in crawl.requests:
                pages[key] = fetched[key].page if key in fetched else key
            else:
                canonical = self._rules.canonical(absolute_url(url, crawl.base))
                pages[key] = plain.setdefault(without_tracking(canonical), key)
        return pages

    def _urls(self) -> Iterator[tuple[Hashable, str, Change]]:
        """Yield each with the change that the lists alone show."""
        before, now, arrivals = self._old.urls, self._new.urls, self._changes.arrivals
        absent = _UNSEEN if self._new.side.fetched else _GONE
        for key, url in before.items():
            yield key, url, _UNCHANGED if key in now else absent
        for key, url in now.items():
            if key not in before and key not in arrivals:
                yield key, url, _ADDED

    def _is_in(self, key: Hashable, scope: Scope) -> bool:
        return self._old.is_in(key, scope) or self._new.is_in(key, scope)

    def _line(
        self,
        key: Hashable,
        url: str,
        own: Change,
        with_diff: bool,
        aliases: list[str] | None = None,
    ) -> str:
        request = self._old.requests.get(key) or self._new.requests.get(key)
        more: dict[str, Any] = {
            "to": own.to,
            "method": request and request.method,
            "note": own.note,
            "diff": with_diff and own.diff,
        }
        row = {"url": url, "change": own.change} | {name: v for name, v in more.items() if v}
        listed = {} if aliases is None else {"aliases": aliases}
        return json.dumps(row | listed, ensure_ascii=False) + "\n"
