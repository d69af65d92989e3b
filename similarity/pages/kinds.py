"""The kinds of page. These are stored, so each keeps its wording."""

from typing import NamedTuple

from filters.messages import gettext_noop

CONTENT, LIST, VIEW, FORM, RESOURCE, WALL, MISSING = KINDS = (
    gettext_noop("content"),
    gettext_noop("list"),
    gettext_noop("view"),
    gettext_noop("form"),
    gettext_noop("resource"),
    gettext_noop("wall"),
    gettext_noop("missing"),
)
# A wall may hide a content page, so the purpose `content` keeps it.
NOT_CONTENT = (LIST, VIEW, FORM, RESOURCE, MISSING)


class Traits(NamedTuple):
    """What a page's main content shows, before the site's other URLs are taken into account."""

    kind: str  # CONTENT, LIST or FORM.
    is_sure: bool  # If not, it is content where most pages with such URLs are.
    is_short: bool  # It says no more than an error or a wall does.
    asks_for_password: bool
    has_text_area: bool
    is_in_the_menu: bool  # The template links to it.
    says: str  # MISSING or WALL, if its heading has such words.
    hints: str  # The same, if such words are anywhere near its start.
    matches_path: bool  # Its heading has the words of its path's last segment.
    has_permalinks: bool  # It links to its own URL among others of that path, as to its posts.
    text: int  # A digest of what it shows.
    opening: int  # A digest of its first few blocks.
    answer: int  # A digest of what it says, without its own address. 0 unless it is short.
