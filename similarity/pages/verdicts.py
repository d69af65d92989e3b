"""What is known of a URL, and of one URL against another."""

from typing import NamedTuple

from similarity.pages import evidence


class Verdict(NamedTuple):
    """About one URL. Positions are those in the list of visits."""

    page: int  # The position of its page's representative, which may be its own.
    reason: str  # The evidence against that one. For a representative, its doubt if it has one.
    rank: int = 0  # Among all URLs, the most preferred first.
    content: int = 0  # Two pages that both have one are known to differ.
    title: int = 0  # So are two that both have one, and not the same.


def differ(a: Verdict, b: Verdict) -> bool:
    """Say whether two URLs are known to be different pages."""
    known = (a.content and b.content) or (a.title and b.title and a.title != b.title)
    return a.page != b.page and bool(known)


def verdict_on(member: Verdict, representative: Verdict) -> tuple[str, str]:
    """Return "same", "different" or "unknown", and the evidence or the doubt."""
    if member.page == representative.page:
        reasons = (each.reason for each in (member, representative))
        return evidence.VERDICTS[0], next((r for r in reasons if r in evidence.SAME), "")
    if differ(member, representative):
        known = member.content and representative.content
        return evidence.VERDICTS[1], evidence.OTHER_CONTENT if known else evidence.OTHER_TITLE
    return evidence.VERDICTS[2], "" if member.reason in evidence.SAME else member.reason


class Summary(NamedTuple):
    """Of the verdicts and the advice on a cluster's kept members."""

    drops: dict[str, int]  # Those that advice would drop, by reason.
    different: int  # Those of the rest that are known to be other pages than the first.
    unknown: int

    @property
    def dropped(self) -> int:
        return sum(self.drops.values())
