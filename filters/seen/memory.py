"""An exact filter in this process's memory."""

from filters.seen.exact import ExactFilter, answers_for, digest_parameters
from filters.seen.parameters import Parameters


class MemoryFilter(ExactFilter):
    def __init__(self, given: Parameters) -> None:
        super().__init__()
        self._use_digest(digest_parameters(given))
        self._known: set[bytes] = set()

    def _add(self, items: list[bytes]) -> list[bool]:
        return answers_for(self._digests(items), self._known)

    def _has_many(self, items: list[bytes]) -> list[bool]:
        return [digest in self._known for digest in self._digests(items)]

    def _count(self) -> int:
        return len(self._known)

    def _discard(self, item: bytes) -> None:
        self._known.difference_update(self._digests([item]))

    def _clear(self) -> None:
        self._known.clear()

    _close = _clear
