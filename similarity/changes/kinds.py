"""The kinds of change, and the notes on them. These are stored, so each keeps its wording."""

from typing import NamedTuple

from filters.messages import gettext_noop

ADDED, GONE, CHANGED, MOVED, UNCHANGED = CHANGES = (
    gettext_noop("added"),
    gettext_noop("gone"),
    gettext_noop("changed"),
    gettext_noop("moved"),
    gettext_noop("unchanged"),
)
NOT_FOUND = gettext_noop("it answered that it was not found")
NOT_FETCHED = gettext_noop("it was not fetched")
FAILED = gettext_noop("a fetch failed or was refused, so its content was not compared")
ONE_SIDE = gettext_noop("only one side has its content, so that was not compared")
BODY_ONLY = gettext_noop("its body differs, as most do, and nothing else shows a change")
WAS_A_REDIRECT = gettext_noop("it was a redirect")

# What changed for a whole site.
TEMPLATE, COUNTER, PARAMETER, FIELD = (
    gettext_noop("template"),
    gettext_noop("counter"),
    gettext_noop("link parameter"),
    gettext_noop("field"),
)


class Change(NamedTuple):
    change: str
    to: str = ""
    note: str = ""
    diff: tuple[str, ...] = ()


class SiteChange(NamedTuple):
    """One that many pages share, or that is outside their main content."""

    site: str
    what: str
    old: str
    new: str
    pages: int
    varies: bool  # Its pages have other texts in that place, and these are only an example.
    example: str  # The URL of a page.
