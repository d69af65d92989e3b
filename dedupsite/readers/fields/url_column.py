"""Chooses the column, or the JSON field, that holds the URLs."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

from dedupsite.readers.batch import AmbiguousInput
from dedupsite.readers.fields.document_columns import document_columns
from dedupsite.readers.fields.urls import is_full_url, is_link, is_path, is_url
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import NoURLColumn, Part
from dedupsite.readers.storable import one_line
from filters.messages import Message

T = TypeVar("T")

_SURE = {"url", "urls", "uri", "address", "loc", "endpoint", "网址", "網址", "链接", "連結", "鏈接"}
_LIKELY = {
    *("link", "links", "href", "page", "pages", "permalink", "hyperlink", "website", "webaddress"),
    *("crawledurl", "crawlurl", "fetchedurl", "requestedurl", "pageaddress", "抓取网址"),
    *("pageurl", "fullurl", "requesturl", "requesturi", "toppages", "landingpage", "pagelink"),
    *(
        "地址",
        "页面",
        "頁面",
        "网页",
        "網頁",
        "链接地址",
        "页面地址",
        "网页地址",
        "页面链接",
        "网页链接",
    ),
    *("url地址", "url链接", "页面url", "请求地址", "请求url", "超链接"),
}
_HINT = re.compile(
    r"(?i)url|\b(?:uri|links?|href|(?:home|web)?pages?|address|(?:web)?sites?|domains?|hosts?|path)\b"
    r"|网址|網址|链接|連結|鏈接|地址|域名|网站|官网|主页"
)
# A page's other addresses. Such a column holds the records only if no other could.
ABOUT_A_PAGE = re.compile(
    r"(?i)icon|image|img|logo|thumb|avatar|photo|picture|screenshot|canonical|redirect|refer+er"
    r"|found.?(?:on|at)|linked.?from|parent|图标|图片|规范|重定向"
    r"|^(?:notes?|comments?|remarks?|备注)$"
).search
_HOME_PAGE = re.compile(r"(?i)home|web.?site|官网|主页").search
_PICTURE = re.compile(r"(?i)\.(?:png|jpe?g|gif|ico|svg|webp)(?:\?|\Z)").search
# Objects that wrap a record. Under any other, such as `image`, a `url` is of something else.
_WRAPPERS = {"request", "req", "data", "result", "record", "item", "page", "source", "attributes"}
# A column with more than this share holds them. Paths need more, as much else looks like one.
_URL_SHARE, _PATH_SHARE = 0.3, 0.5
_SAMPLE_ROWS, _MOST_SAMPLE_ROWS, _SAMPLE_CHARS = 200, 5000, 2 * MIB


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name[:200]).casefold()


def name_rank(name: str) -> int:
    """Say how surely a name means the record's own URL, from 0 (not at all) to 3."""
    *parents, leaf = name.strip(" .").split(".")
    word = plain_name(leaf)
    rank = 3 if word in _SURE else 2 if word in _LIKELY else 0
    if rank and all(plain_name(parent) in _WRAPPERS for parent in parents):
        return rank
    return 1 if rank or _HINT.search(name.replace("_", " ")) else 0


def take_sample(
    items: Iterator[T], cells_of: Callable[[T], Sequence[Any]]
) -> tuple[list[T], Iterator[T]]:
    """Return the first items, more of them while none has a URL, and all the items."""
    sample: list[T] = []
    size, seen = 0, False
    for item in items:
        sample.append(item)
        cells = cells_of(item)
        size += sum(len(str(cell)) + 8 for cell in cells)
        seen = seen or any(map(is_url, cells))
        if size > _SAMPLE_CHARS or len(sample) >= (_SAMPLE_ROWS if seen else _MOST_SAMPLE_ROWS):
            break
    return sample, chain(sample, items)


def choose_column(names: Sequence[str], rows: Sequence[dict[str, Any]], part: Part) -> str:
    """Return the URL's column and describe the rows, or raise AmbiguousInput.

    Documents need no URL, so rows that hold them may give "".
    """
    values: dict[str, list[Any]] = {name: [] for name in names}
    for row in rows:
        for name, value in row.items():
            if name in values and value is not None and value != "":
                values[name].append(value)
    try:
        wanted = part.options.column
        texts = document_columns(names)
        if wanted:
            column = _named(wanted, values, part)
        elif texts and not any(_are_urls(values[name]) for name in texts):
            column = _beside_documents({n: v for n, v in values.items() if n not in texts}, part)
        else:
            column = _evident(values, part)
    except AmbiguousInput:
        part.show_instead(names, rows)
        raise
    part.meet(names)
    part.show(rows)
    part.found_column(column)
    return column


def find_name(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    folded = one_line(wanted).casefold()
    return next((name for name in names if name.casefold() == folded), None)


def _named(wanted: str, values: dict[str, list[Any]], part: Part) -> str:
    names = list(values)
    column = find_name(wanted, names)
    if column is None and re.fullmatch(r"\s*[0-9]{1,6}\s*", wanted):
        column = names[int(wanted) - 1] if 1 <= int(wanted) <= len(names) else None
    if column is None:
        raise NoURLColumn(
            Message(
                "there is no column '{wanted}': give {--column} one of {names}",
                wanted=one_line(wanted, 60),
                names=_listed(names),
            )
        )
    cells = values[column]
    relative = part.options.base and any(isinstance(cell, str) for cell in cells)
    if cells and not relative and not any(map(is_link, cells)):
        raise NoURLColumn(
            Message(
                "the column '{column}' holds no URLs: choose another with {--column}, or give "
                "{--base} if they are relative",
                column=one_line(column, 60),
            )
        )
    return column


def _are_urls(cells: list[Any]) -> bool:
    """Say whether a column that is named like a document is a list of URLs after all."""
    bare = sum(
        (is_url(cell) or is_path(cell)) and not re.search(r"[\s。，]", cell.strip())
        for cell in cells
    )
    return bare > 0 and 2 * bare >= len(cells)


def _beside_documents(values: dict[str, list[Any]], part: Part) -> str:
    """An id or a file's name can look like a host or a path, so those need a name to count."""
    likely = {
        name: cells
        for name, cells in values.items()
        if (name_rank(name) >= 2 and any(map(is_link, cells)))
        or sum(map(is_full_url, cells)) > _URL_SHARE * len(cells)
        or (part.options.base and name_rank(name) and any(map(is_path, cells)))
    }
    own = next((name for name in values if is_own_url(name)), "")
    if not likely or (own and all(name_rank(name) < 2 for name in likely)):
        return own
    column = _evident(likely, part)
    if name_rank(column) < 2:
        part.warn(
            Message(
                "the column '{column}' was taken as the documents' URL", column=one_line(column, 60)
            )
        )
    return column


@lru_cache(maxsize=4096)
def is_own_url(name: str) -> bool:
    """Say whether a column is the URL's whatever it holds. An `address` may be a street's."""
    return name_rank(name) == 3 and plain_name(name.rpartition(".")[2]) not in ("address", "loc")


def _evident(values: dict[str, list[Any]], part: Part) -> str:
    def where(test: Callable[[Any], bool], share: float) -> list[str]:
        return [n for n, cells in values.items() if sum(map(test, cells)) > share * len(cells)]

    ranks = {name: name_rank(name) for name in values}
    named = [name for name in where(is_link, 0) if ranks[name] >= 2]
    # A bare host may be a `domain` column, or a person's name; one with a path is an address.
    addresses = where(lambda cell: is_full_url(cell) or (is_url(cell) and "/" in cell), _URL_SHARE)
    if addresses:
        named = [name for name in named if name in addresses or plain_name(name) != "address"]
    if part.options.base:
        addresses += where(is_path, _PATH_SHARE)
    found = [name for name in values if name in named or name in addresses]
    found = (
        found or where(is_url, _URL_SHARE) or where(is_path, _PATH_SHARE) or where(is_full_url, 0)
    )
    found = _likeliest(found, where(is_url, _URL_SHARE), values)
    if not found and part.options.base:
        found = [name for name in values if ranks[name] >= 2 and values[name]]
    if not found:
        hint = Message(" (of {names})", names=_listed(list(values))) if values else ""
        raise NoURLColumn(
            Message(
                "no column holds URLs{hint}: name one with {--column}, or the kind of file "
                "with {--format}",
                hint=hint,
            )
        )
    order = {name: (ranks[name], -name.count(".")) for name in found}
    best = [name for name in found if order[name] == max(order.values())]
    rivals = best if ranks[best[0]] >= 2 else found
    if any(values[name] != values[best[0]] for name in rivals):
        raise AmbiguousInput(
            Message(
                "several columns hold URLs ({names}): choose one with {--column}, by name or "
                "by number",
                names=_listed(rivals),
            )
        )
    return best[0]


def _likeliest(found: list[str], sites: list[str], values: dict[str, list[Any]]) -> list[str]:
    """Leave out the columns with only a stray URL, and those of icons, canonicals and the like.

    `sites` also has those of bare hosts, which become candidates once the others are left out.
    """
    counts = {name: sum(map(is_link, values[name])) for name in {*found, *sites}}
    fullest = max(counts.values(), default=0)

    def is_aside(name: str) -> bool:
        if name_rank(name) >= 2:
            return False
        return bool(ABOUT_A_PAGE(name)) or counts[name] <= _URL_SHARE * fullest

    def shows_pictures(name: str) -> bool:
        return 2 * sum(bool(_PICTURE(str(cell))) for cell in values[name]) > len(values[name])

    own = [name for name in found if not is_aside(name)]
    hosts = [name for name in sites if name not in found and not is_aside(name)]
    if own and all(name_rank(name) < 2 and shows_pictures(name) for name in own):
        return [name for name in hosts if not shows_pictures(name)] + own
    # A few hosts beside many URLs may only say where those are.
    variety = {name: len(set(map(str, values[name]))) for name in counts}
    most = max((variety[name] for name in found), default=0)
    named = [name for name in hosts if name_rank(name) and 2 * variety[name] > most]
    if own:
        return own + [name for name in hosts if _HOME_PAGE(name)]
    return named or [name for name in hosts if not shows_pictures(name)] + found


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(f"'{one_line(name, 40)}'" for name in names[:12])
    return shown + (", …" if len(names) > 12 else "")
