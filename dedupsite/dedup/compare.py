"""Compares two lists or crawls. The command and the site's job both come here."""

import json
from collections.abc import Hashable, Iterable, Iterator
from json.encoder import encode_basestring
from typing import Any

from dedupsite.dedup.keys import is_request, memory_keys
from dedupsite.dedup.run import Outcomes
from dedupsite.dedup.scope import Scope
from dedupsite.dedup.spools import Outlines
from dedupsite.readers import Detail
from filters.rules import Rules
from filters.urls.absolute import absolute_url
from similarity.pages.changes import ADDED, GONE, UNCHANGED, Change, Changes
from similarity.pages.redirects import merge_response
from similarity.pages.visits import Visit

_ADDED, _GONE, _UNCHANGED = Change(ADDED), Change(GONE), Change(UNCHANGED)


class _Side:
    def __init__(self, batches: Iterable[Outcomes], outlines: Outlines) -> None:
        self.urls: dict[Hashable, str] = {}  # As first written.
        self.visits: dict[Hashable, Visit] = {}
        self.requests: dict[Hashable, Detail] = {}
        self.base: str | None = None
        for outcomes in batches:
            batch, keys, self.base = (
                outcomes.parsed.batch,
                memory_keys(outcomes.parsed),
                outcomes.base,
            )
            self.urls.update((keys[n], text) for n in outcomes.new if (text := batch.texts[n]))
            for index, detail in sorted(batch.details.items()):
                if not (canonical := outcomes.parsed.canonicals[index]):
                    continue
                if is_request(detail):
                    self.requests[keys[index]] = Detail({}, detail.method, detail.body[:1])
                if response := detail.response:
                    url = absolute_url(batch.texts[index], self.base)
                    visit = self.visits.setdefault(keys[index], Visit(url, canonical))
                    outline = outlines.put_aside(response.outline)
                    merge_response(visit, url, response, outline, outcomes.run.rules)

    def is_in(self, key: Hashable, scope: Scope) -> bool:
        if key not in self.urls:
            return False
        url, visit = absolute_url(self.urls[key], self.base), self.visits.get(key)
        has_body = key in self.requests and bool(self.requests[key].body)
        return not scope.reason(url, visit.response if visit else None, has_body)


class Comparison:
    """Both sides are judged whole. A scope then keeps the URLs that are in it on either."""

    def __init__(self, old: Iterable[Outcomes], new: Iterable[Outcomes], rules: Rules) -> None:
        with Outlines() as outlines:
            self._old, self._new = _Side(old, outlines), _Side(new, outlines)
            urls, visits = (self._old.urls, self._new.urls), (self._old.visits, self._new.visits)
            self._changes = Changes(urls, visits, outlines.load, rules)

    def lines(self, scope: Scope, with_diff: bool) -> Iterator[tuple[str, str]]:
        """Yield each URL's change and its line of JSON: the old side's in order, then the new."""
        old, new, narrowed = self._old, self._new, bool(scope)
        found, requests = self._changes.found, old.requests | new.requests
        for key, url, usual in self._urls():
            if narrowed and not (old.is_in(key, scope) or new.is_in(key, scope)):
                continue
            if key not in found and key not in requests:  # Most, and json.dumps is slow.
                yield (
                    usual.change,
                    f'{{"url": {encode_basestring(url)}, "change": "{usual.change}"}}\n',
                )
                continue
            change, to, note, diff = found.get(key, usual)
            method = requests[key].method if key in requests else ""
            more: dict[str, Any] = {
                "to": to,
                "method": method,
                "note": note,
                "diff": with_diff and diff,
            }
            row = {"url": url, "change": change} | {name: v for name, v in more.items() if v}
            yield change, json.dumps(row, ensure_ascii=False) + "\n"

    def _urls(self) -> Iterator[tuple[Hashable, str, Change]]:
        """Yield each with the change that the lists alone show."""
        before, now, arrivals = self._old.urls, self._new.urls, self._changes.arrivals
        for key, url in before.items():
            yield key, url, _UNCHANGED if key in now else _GONE
        for key, url in now.items():
            if key not in before and key not in arrivals:
                yield key, url, _ADDED
