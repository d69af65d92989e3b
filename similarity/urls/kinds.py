"""The kinds of URL cluster. The commands, the site and the API all read this table."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import NamedTuple

from filters.messages import gettext_noop
from similarity.urls.shapes import Shape, Shaper


class Kind(NamedTuple):
    """URLs to which `shape` gives one address are a group."""

    mark: bytes  # Ends each stored group's key, so it never changes. "b", "g" and "x" are taken.
    shape: Callable[[Shaper, str], Shape]
    by_names: bool  # A group splits into clusters by its members' parameter names.


def _kind(mark: bytes, shape: str, by_names: bool = False) -> Kind:
    return Kind(mark, resolve_name(f"similarity.urls.{shape}"), by_names)


# A name has at most 10 letters. Of clusters with the same members, the earliest kind's is shown.
KINDS = {
    gettext_noop("params"): _kind(b"p", "params:shape", by_names=True),
    gettext_noop("template"): _kind(b"t", "templates:shape", by_names=True),
    gettext_noop("variant"): _kind(b"v", "variants:shape"),
    gettext_noop("simhash"): _kind(b"s", "shapes:own_shape"),  # Its groups come from `near`.
}
