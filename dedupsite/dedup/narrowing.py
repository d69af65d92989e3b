"""Applies a scope to a run. A URL is judged once, by its first spelling and its latest response."""

import pickle
from collections.abc import Iterable, Iterator

from dedupsite.dedup.keys import CanonicalBatch, canonical_batch, memory_keys
from dedupsite.dedup.outcomes import NO_DETAIL
from dedupsite.dedup.scope import Scope
from dedupsite.readers import Batch
from filters.responses import Response
from filters.rules import Rules
from filters.temporary import temporary_file
from filters.urls.absolute import absolute_url
from similarity.pages.redirects import merge_response
from similarity.pages.visits import Visit

Key = str | bytes


class Narrowing:
    def __init__(self, scope: Scope, rules: Rules, base: str | None) -> None:
        self._scope, self._rules, self._base = scope, rules, base
        self._visits: dict[Key, Visit] = {}
        self._reasons: dict[Key, str] = {}

    def read_ahead(self, batches: Iterable[tuple[str, Batch]]) -> Iterator[tuple[str, Batch]]:
        """Any later record can change a URL's response, so the batches wait on disk."""
        with temporary_file() as waiting:
            count = 0
            for name, batch in batches:
                if any(detail.response for detail in batch.details.values()):
                    self._take_responses(canonical_batch(batch, self._rules, self._base_of(batch)))
                pickle.dump((name, batch), waiting)
                count += 1
            waiting.seek(0)
            for _ in range(count):
                yield pickle.load(waiting)

    def excluded(self, batch: Batch, keys: list[Key], new: list[int]) -> dict[int, str]:
        """Return the reasons by index, for the new records and for the duplicates of such ones."""
        reasons = self._reasons
        for index in new:
            visit = self._visits.pop(keys[index], None)
            if reason := self._reason(batch, index, visit.response if visit else None):
                reasons[keys[index]] = reason
        return {index: reasons[key] for index, key in enumerate(keys) if key in reasons}

    def excluded_alone(self, batch: Batch) -> dict[int, str]:
        """For a run that remembers nothing, each record is judged by itself."""
        valid = (index for index in range(len(batch)) if index not in batch.rejections)
        judged = (
            (n, self._reason(batch, n, batch.details.get(n, NO_DETAIL).response)) for n in valid
        )
        return {index: reason for index, reason in judged if reason}

    def _reason(self, batch: Batch, index: int, response: Response | None) -> str:
        url = (text := batch.texts[index]) and absolute_url(text, self._base_of(batch))
        return self._scope.reason(url, response, bool(batch.details.get(index, NO_DETAIL).body))

    def _take_responses(self, parsed: CanonicalBatch) -> None:
        batch, keys = parsed.batch, memory_keys(parsed)
        for index, detail in sorted(batch.details.items()):
            if detail.response and (canonical := parsed.canonicals[index]):
                url = absolute_url(batch.texts[index], self._base_of(batch))
                visit = self._visits.setdefault(keys[index], Visit(url, canonical))
                merge_response(
                    visit, url, detail.response, bool(detail.response.outline), self._rules
                )

    def _base_of(self, batch: Batch) -> str | None:
        return batch.base or self._base
