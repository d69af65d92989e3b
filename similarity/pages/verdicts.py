"""What is known of a URL, and of one URL against another."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from similarity.pages import evidence, kinds


class Verdict(NamedTuple):
    """About one URL. Other URLs are named by number."""

    page: int  # Its page's representative, which may be itself.
    evidence: str  # Against that one. For a representative, why it could not be judged, if so.
    stand_in: int | None  # What the purpose keeps for it: itself, another URL, or none.
    reason: str  # As `evidence`, for the stand-in.
    content: int = 0  # Two pages that both have one are known to differ.
    title: int = 0  # So are two that both have one, and not the same.
    kind: str = ""  # Its page's, or "" if it gave no answer that tells.

    def renumbered(self, numbers: Sequence[int] | Mapping[int, int]) -> "Verdict":
        stand_in = None if self.stand_in is None else numbers[self.stand_in]
        return self._replace(page=numbers[self.page], stand_in=stand_in)

    def for_purpose(self, purpose: str) -> "Verdict":
        if purpose == "content" and self.kind in kinds.NOT_CONTENT:
            return self._replace(stand_in=None, reason=self.kind)
        return self


def differ(a: Verdict, b: Verdict) -> bool:
    """Say whether two URLs are known to be different pages."""
    known = (a.content and b.content) or (a.title and b.title and a.title != b.title)
    return a.page != b.page and bool(known)


def verdict_on(member: Verdict, representative: Verdict) -> tuple[str, str]:
    """Return "same", "different" or "unknown", and the evidence or the doubt."""
    if member.page == representative.page:
        reasons = (each.evidence for each in (member, representative))
        return evidence.VERDICTS[0], next((r for r in reasons if r in evidence.SAME), "")
    if differ(member, representative):
        known = member.content and representative.content
        return evidence.VERDICTS[1], evidence.OTHER_CONTENT if known else evidence.OTHER_TITLE
    return evidence.VERDICTS[2], "" if member.evidence in evidence.SAME else member.evidence


def different_pages(verdicts: Sequence[Verdict]) -> int:
    """Count the pages that are known to differ from the first of which anything is known."""
    pages = [*{each.page: each for each in verdicts if each.content or each.title}.values()]
    return sum(differ(page, pages[0]) for page in pages[1:])


def may_be_another_page(member: Verdict, stand_in: Verdict) -> bool:
    """Say whether it is known to differ, or is a known page while its stand-in is not."""
    known = [bool(verdict.content or verdict.title) for verdict in (member, stand_in)]
    return differ(member, stand_in) or known == [True, False]
