"""What became of each record of a clean list, in a few bytes a record."""

from array import array
from collections.abc import Iterator
from operator import gt
from typing import TYPE_CHECKING

from similarity.analysis.endpoints import BareEndpoints
from similarity.analysis.results import Removal
from similarity.analysis.sites import DistinctUrl
from similarity.pages.evidence import ENDPOINT, NO_RESPONSE
from similarity.pages.kinds import KINDS

if TYPE_CHECKING:
    from filters.compiling import Array

REJECTED, KEPT, DUPLICATE, REMOVED = range(4)
_NO_RECORD = -1
_KINDS = ("", *KINDS)


class RecordStates:
    """A record is rejected until something else is noted."""

    def __init__(self, records: int, has_scope: bool = False) -> None:
        self.states, self._kinds = bytearray(records), bytearray(records)
        # A duplicate points at the listed record, and a dropped URL at its stand-in.
        self.pointers, self._reasons = (array("i", [0]) * records for _ in range(2))
        self._scope_reasons = array("i", [0]) * (records if has_scope else 0)
        self._reason_numbers, self._reason_texts = {"": 0}, [""]

    def note(
        self, url: DistinctUrl, removal: Removal | None, doubt: str, out_of_scope: str
    ) -> None:
        records = (url.id, *url.duplicates)
        for number in records if url.duplicates else ():
            self.states[number], self.pointers[number] = DUPLICATE, url.listed
        for number in records if url.verdict.kind else ():
            self._kinds[number] = _KINDS.index(url.verdict.kind)
        for number in records if out_of_scope else ():
            self._scope_reasons[number] = self._number_of(out_of_scope)
        if removal:
            self.remove(url.listed, *removal)
            return
        self._reasons[url.listed] = self._number_of(doubt)
        for number in (url.listed, *url.routes):
            self.states[number] = KEPT

    def note_lone_urls(self, firsts: "Array", is_first: "Array") -> None:
        """Call it before all else. `firsts` is negative for the other records."""
        import numpy as np

        states = np.frombuffer(self.states, np.uint8)
        states[firsts >= 0] = DUPLICATE
        states[is_first] = KEPT
        np.frombuffer(self.pointers, np.intc)[:] = firsts
        np.frombuffer(self._reasons, np.intc)[is_first] = self._number_of(NO_RESPONSE)

    def note_endpoints(self, found: BareEndpoints) -> None:
        states, pointers, reason = self.states, self.pointers, self._number_of(ENDPOINT)
        for number, first in found.duplicates.items():
            states[number], pointers[number] = DUPLICATE, first
        for number, stand_in in found.stand_ins.items():
            if number == stand_in:
                states[number] = KEPT
            else:
                states[number], pointers[number], self._reasons[number] = REMOVED, stand_in, reason

    def remove(self, number: int, stand_in: int | None, reason: str) -> None:
        self.states[number], self._reasons[number] = REMOVED, self._number_of(reason)
        self.pointers[number] = _NO_RECORD if stand_in is None else stand_in

    def listed_flags(self) -> bytearray:
        """Return a byte for each record, which is 1 if it is on the list."""
        flags = self.states.translate(bytes(state == KEPT for state in range(256)))
        return bytearray(map(gt, flags, self._scope_reasons)) if self._scope_reasons else flags

    def listed(self) -> Iterator[int]:
        return (number for number, is_listed in enumerate(self.listed_flags()) if is_listed)

    def kept_for(self, number: int) -> int | None:
        """Return the kept record that stands for this one, which may be itself."""
        while number != _NO_RECORD and self.states[number] not in (KEPT, REJECTED):
            number = self.pointers[number]
        return None if number == _NO_RECORD or self.states[number] == REJECTED else number

    def kind(self, number: int) -> str:
        return _KINDS[self._kinds[number]]

    def reason(self, number: int) -> str:
        return self._reason_texts[self._reasons[number]]

    def scope_reason(self, number: int) -> str:
        return self._reason_texts[self._scope_reasons[number]] if self._scope_reasons else ""

    def _number_of(self, reason: str) -> int:
        if reason not in self._reason_numbers:
            self._reason_numbers[reason] = len(self._reason_texts)
            self._reason_texts.append(reason)
        return self._reason_numbers[reason]
