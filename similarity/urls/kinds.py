"""The kinds of URL cluster. The commands, the site and the API all read this table."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from filters.messages import gettext_noop
from similarity.urls.shapes import Shape, Shaper


class Kind(NamedTuple):
    """URLs to which `shape` gives one address are a group."""

    mark: bytes  # Ends each stored group's key, so it never changes. "g" and "x" are taken.
    shape: Callable[[Shaper, str], Shape]
    by_names: bool  # A group splits into clusters by its members' parameter names.
    meaning: str = ""  # For the site.


def _kind(mark: bytes, shape: str, meaning: str, by_names: bool = False) -> Kind:
    return Kind(mark, resolve_name(f"similarity.urls.{shape}"), by_names, meaning)


# A name has at most 10 letters. Of clusters with the same members, the earliest kind's is shown.
KINDS = {
    gettext_noop("params"): _kind(
        b"p",
        "params:shape",
        gettext_noop("One path with different parameters: /s?q=1 and /s?q=2&page=3."),
        by_names=True,
    ),
    gettext_noop("template"): _kind(
        b"t",
        "templates:shape",
        gettext_noop("Paths that differ only in an id, a date or a name: /item/1 and /item/2."),
        by_names=True,
    ),
    gettext_noop("variant"): _kind(
        b"v",
        "variants:shape",
        gettext_noop(
            "Spellings of one address: with or without www., a trailing slash or a tracker."
        ),
    ),
    # Its groups come from `near`.
    gettext_noop("simhash"): _kind(
        b"s",
        "shapes:own_shape",
        gettext_noop("URLs with nearly the same words: /blog/a-list and /blog/a-list-2."),
    ),
}
