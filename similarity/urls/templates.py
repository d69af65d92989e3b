"""The template kind: URLs of one endpoint, which differ only in ids, slugs and parameters' values.

Some parts of a URL are open: whether they name the endpoint depends on how many values the list
has in the same context. A context with more than its limit is crowded, and its values are data.
"""

import re
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from filters.urls.escapes import name_of
from similarity.urls.queries import ALWAYS, MAYBE, pairs_in, read_pair
from similarity.urls.segments import (
    ID,
    MONTH,
    SLUG,
    YEAR,
    Segment,
    is_code,
    path_parameter,
    read_segment,
)
from similarity.urls.shapes import Names, Shape, Shaper, split_url

LANGUAGE = "{lang}"
_MOST_BESIDE_AN_ID, _MOST_NUMBERED, _MOST_SLUGS, _MOST_CHOICES = 2, 4, 8, 100
# Each open position costs a copy of the whole path, and a trap can make thousands.
_DEEPEST, _MOST_OPEN_PAIRS = 33, 20

_BEFORE_A_VERSION = re.compile(r"(?i)(?:\w*[-_])?(?:apis?|rest|ws|v|ver|version)").fullmatch
_API = re.compile(r"(?i)(?:\w*[-_])?(?:apis?|rest|ajax|rpc|admin)").fullmatch
_VERSION = re.compile(r"[0-9]{1,2}(?:[._][0-9]{1,2})*|[0-9]{4}-[0-9]{2}(?:-[0-9]{2})?").fullmatch
# Such a value never chooses the page, unless it is that of a version or a significant parameter.
_LONG_NUMBER = re.compile("=[0-9][^&;]{2,}")
_IS_YEAR, _IS_MONTH = re.compile(YEAR).fullmatch, re.compile(rf"{MONTH}(\.\w+)?").fullmatch
_SERVES_A_SITE = re.compile(
    r"(?i)/(?:(?:index\d?|default|main|home|app|api|ajax|admin|portal|modules?|dispatch\w*|router?"
    r"|gateway|controller|handler|service)(?:\.\w+)?)?\Z|\.(?:cgi|do|action|ashx|dll)\Z"
).search
_LANGUAGE = re.compile(
    "(?i)(?:af|ar|az|be|bg|bn|bs|ca|cn|cs|cy|da|de|el|en|es|et|eu|fa|fi|fr|ga|gl|he|hi|hr|hu|hy|id"
    "|is|it|ja|jp|ka|kk|km|ko|kr|lt|lv|mk|mn|ms|mt|nb|ne|nl|nn|no|pl|pt|ro|ru|sk|sl|sq|sr|sv|sw|ta"
    "|te|th|tl|tr|tw|uk|ur|uz|vi|zh)(?:[-_](?:[a-z]{2}|han[st]|419))?"
).fullmatch


class _Folder:
    """Folders as they read, the origin first. Those that read alike are one object, for a while."""

    __slots__ = ("context", "masked", "masks", "segments")

    def __init__(self, parts: tuple[Segment, ...]) -> None:
        self.segments = [mask if sure else text for text, mask, sure in parts]
        self.masks = [mask or text for text, mask, _ in parts]
        self.context = "/".join(self.masks)
        self.masked = [(n, part) for n, part in enumerate(parts[:_DEEPEST]) if part.mask]


_folder_of = lru_cache(maxsize=20_000)(_Folder)


class Open(NamedTuple):
    context: str  # Its limit, a space, and all else that it depends on.
    value: str
    position: int  # Among the segments, or among the choosing pairs if there is no mask.
    mask: str


class Draft(NamedTuple):
    """A URL's template, before the rest of the list has had its say."""

    segments: list[str]  # The origin comes first.
    choosing: list[str]
    names: Names
    open: list[Open]

    def shape(self, crowded: Container[str]) -> Shape:
        """All parts are judged on the draft, so no order of work can matter."""
        segments, choosing, names = self.segments, self.choosing, self.names
        if self.open:
            segments, gone = segments.copy(), set()
            for context, _, position, mask in self.open:
                if context in crowded and mask:
                    segments[position] = mask
                elif context in crowded:
                    gone.add(choosing[position])
            if gone:
                names = tuple(sorted({*names, *map(name_of, gone)}))
                choosing = [pair for pair in choosing if pair not in gone]
        address = "/".join(segments)
        return f"{address}?{'&'.join(sorted(choosing))}" if choosing else address, names


class Tally:
    """Finds the path positions that have too many values."""

    def __init__(self, crowded: Iterable[str] = ()) -> None:
        self.crowded = set(crowded)
        self._values: dict[str, set[str]] = {}

    def add(self, draft: Draft) -> bool:
        """Say whether all its contexts are crowded by now."""
        settled = True
        for context, value, _, _ in draft.open:
            if context not in self.crowded:
                (values := self._values.setdefault(context, set())).add(value)
                if len(values) > limit_of(context):
                    self.crowded.add(context)
                else:
                    settled = False
        return settled


def limit_of(context: str) -> int:
    return int(context.partition(" ")[0])


def shape(shaper: Shaper, canonical: str) -> Shape:
    return draft_of(shaper, canonical).shape(shaper.crowded)


def draft_of(shaper: Shaper, canonical: str) -> Draft:
    return _draft(shaper, canonical, *_read(shaper, canonical))


def shapes_of(shaper: Shaper, canonicals: Iterable[str]) -> list[Shape | Literal[""]]:
    """Return the templates of a whole list. An empty URL has none."""
    shapes, waiting, tally = list[Shape | Literal[""]](), dict[int, Draft](), Tally(shaper.crowded)
    # Most URLs differ from an earlier one only in parts that are known to be data.
    settled: dict[object, Shape] = {}
    for position, canonical in enumerate(canonicals):
        if not canonical:
            shapes.append("")
            continue
        key: object = None
        if "?" in canonical and not (shaper.significant or "ersion" in canonical.lower()):
            address, _, query = canonical.partition("?")
            if "#" not in canonical and (
                known := settled.get(key := (address, _LONG_NUMBER.sub("=000", query)))
            ):
                shapes.append(known)
                continue
        folder, leaf, address, query = _read(shaper, canonical)
        text, mask = leaf[:2]
        if not (query or shaper.slugs):
            if not (mask or folder.masked):  # Nothing in it is open.
                shapes.append((f"{folder.context}/{text}", ()))
                continue
            if known := settled.get(key := (folder, mask or text, not mask)):
                shapes.append(known)
                continue
        draft = _draft(shaper, canonical, folder, leaf, address, query)
        if draft.open and not tally.add(draft):
            waiting[position] = draft
            shapes.append("")
            continue
        shapes.append(known := draft.shape(tally.crowded))
        if key and len(folder.masks) < _DEEPEST:
            settled[key] = known
    for position, draft in waiting.items():
        shapes[position] = draft.shape(tally.crowded)
    return shapes


def _read(shaper: Shaper, canonical: str) -> tuple[_Folder, Segment, str, str]:
    """Return the folders and the last segment as they read, the address and the query."""
    if "#" in canonical or "@" in canonical:
        origin, path, query = split_url(canonical)
        address = origin + path
    else:
        address, _, query = canonical.partition("?")
    folder, _, last = address.rpartition("/")
    before, read, in_api = _folder(folder, shaper.languages)
    return read, _segment(before, last, len(read.masks), in_api, shaper.languages), address, query


def _draft(
    shaper: Shaper, canonical: str, folder: _Folder, leaf: Segment, address: str, query: str
) -> Draft:
    bare, context = _without_query(folder, leaf, shaper.slugs)
    if not query:
        return bare
    segments, opened = bare.segments, [*bare.open]
    significant = shaper.significant_in(canonical, query)
    general = "{" not in context and _SERVES_A_SITE(address, address.rindex("/"))
    choosing, names = list[str](), set[str]()
    for pair in pairs_in(query):
        name, chooses, shown = read_pair(pair)
        if significant and name_of(pair) in significant:
            choosing.append(pair)
        elif chooses == ALWAYS:
            choosing.append(shown)
        elif chooses == MAYBE and general and len(choosing) < _MOST_OPEN_PAIRS:
            opened.append(Open(f"{_MOST_CHOICES} {context}?{name}", shown, len(choosing), ""))
            choosing.append(shown)
        else:
            names.add(name)
    return Draft(segments, choosing, tuple(sorted(names)), opened)


@lru_cache(maxsize=20_000)
def _without_query(folder: _Folder, leaf: Segment, slugs: int | None) -> tuple[Draft, str]:
    """Return the draft, which many URLs share, and the address with every mask in place."""
    segments = [*folder.segments, leaf.mask if leaf.sure else leaf.text]
    masks, depth = [*folder.masks, leaf.mask or leaf.text], len(folder.masks)
    context = f"{folder.context}/{masks[-1]}"
    opened = _open_to_slugs(segments, slugs) if slugs else []
    masked = [*folder.masked, (depth, leaf)] if leaf.mask and depth < _DEEPEST else folder.masked
    for position, (text, mask, _) in masked:
        beside = ID in "".join(masks[position + 1 : position + 3])
        most = _MOST_NUMBERED if ID in mask else _MOST_BESIDE_AN_ID if beside else _MOST_SLUGS
        opened.append(Open(f"{most} {position} {context}", text, position, mask))
    return Draft(segments, [], (), opened), context


@lru_cache(maxsize=20_000)
def _folder(folder: str, languages: bool) -> tuple[str, _Folder, bool]:
    """Return its last segment as written, all as they read, and whether it is in an API."""
    scheme, _, authority, *names = folder.split("/")
    origin = f"{scheme}//{authority}"
    before = "api" if "//api." in origin else ""
    parts, in_api = [Segment(origin)], bool(before)
    for written in names:
        part, in_api = _folder_segment(before, written, len(parts), in_api, languages)
        parts.append(part)
        before = written
    return before, _folder_of(tuple(parts)), in_api


@lru_cache(maxsize=20_000)
def _folder_segment(
    before: str, written: str, depth: int, in_api: bool, languages: bool
) -> tuple[Segment, bool]:
    """Return it with whether what follows it is in an API."""
    return _segment(before, written, depth, in_api, languages), in_api or bool(_API(written))


def _segment(before: str, written: str, depth: int, in_api: bool, languages: bool) -> Segment:
    if written[:1].isdigit():
        if _VERSION(written) and _BEFORE_A_VERSION(before):
            return Segment(written)
    elif before[:1].isdigit() and _IS_YEAR(before) and (month := _IS_MONTH(written)):
        return Segment(ID + (month[1] or ""))
    elif languages and depth <= 2 and _LANGUAGE(written):
        return Segment(LANGUAGE)
    elif "=" in written and (pair := path_parameter(written)):
        _, chooses, shown = read_pair(written)
        return Segment(shown if chooses == ALWAYS else f"{pair[0]}={ID}")
    segment = read_segment(written)
    # An API's names are often of several words, and each is an endpoint.
    return Segment(segment.text) if in_api and segment.mask.startswith(SLUG) else segment


def _open_to_slugs(segments: list[str], most: int) -> list[Open]:
    """With a limit of the person's own, any name below the first can be a slug, but no script."""
    return [
        Open(f"{most} {'/'.join([*segments[:n], '*', *segments[n + 1 :]])}", value, n, SLUG)
        for n, value in enumerate(segments[2:_DEEPEST], 2)
        if value not in ("", ID)
        and not ("#" in value or is_code(value) or _BEFORE_A_VERSION(segments[n - 1]))
    ]


def narrowed(shaper: Shaper, wide: str, narrow: str, example: str) -> Callable[[str], bool]:
    """Return a test of which URLs of the pattern `wide` have the pattern `narrow` too.

    That is the one that `example` had earlier, with fewer slugs or under other settings.
    """
    address, _, query = narrow.partition("?")
    pairs = {pair for pair in query.split("&") if "=" in pair}
    segments = list(
        zip(address.split("/")[3:], wide.partition("?")[0].split("/")[3:], strict=False)
    )

    def fixed_parts(canonical: str) -> list[str]:
        written = split_url(canonical)[1].split("/")[1:]
        return [
            read_segment(own).text if ID in then else own
            for (then, now), own in zip(segments, written, strict=False)
            if then != now and SLUG not in then and then != LANGUAGE
        ]

    wanted = fixed_parts(example)
    return lambda url: fixed_parts(url) == wanted and pairs <= {*draft_of(shaper, url).choosing}
