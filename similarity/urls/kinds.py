"""The kinds of URL cluster. The commands, the site and the API all read this table."""

from collections.abc import Callable
from typing import NamedTuple

from filters.messages import gettext_noop
from similarity.urls import params, templates, variants
from similarity.urls.shapes import Shape, Shaper, own_shape


class Kind(NamedTuple):
    """URLs to which `shape` gives one address are a group."""

    mark: bytes  # Ends the key of each stored group, so it never changes. "b" and "x" are taken.
    shape: Callable[[Shaper, str], Shape]
    by_names: bool = False  # A group splits into clusters by its members' parameter names.


# Of clusters with the same members, that of the earliest kind is shown.
KINDS = {
    gettext_noop("params"): Kind(b"p", params.shape, by_names=True),
    gettext_noop("template"): Kind(b"t", templates.shape, by_names=True),
    gettext_noop("variant"): Kind(b"v", variants.shape),
    gettext_noop("simhash"): Kind(b"s", own_shape),  # Its groups come from `near`.
}
