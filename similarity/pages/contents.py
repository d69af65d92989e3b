"""The content of a site's pages: what is left without the frame and the volatile parts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeVar
from urllib.parse import quote, unquote

from filters.responses import FRAME, IMAGE, LINK, MOUNTED, PLACE, SCRIPTED
from filters.rules.switches import is_known_noise
from filters.urls.fingerprints import short_key
from similarity.pages.forms import origin_of, path_of, tokens_in
from similarity.pages.visits import Content, Loader, Visit
from similarity.pages.volatile import ADDRESS, Volatile, learn_volatile, weight, wording

T = TypeVar("T")

_MAX_SAMPLED_PAGES, _MAX_TWINS, _MAX_CHARACTERS = 400, 200, 20_000_000
_MAX_LAYOUTS, _MIN_FOR_A_FRAME, _NEARLY_ALL = 4, 3, 0.9
# A page with scripts, and fewer bytes of its own than this, may be drawn by them.
_MIN_OWN = {"": 1, SCRIPTED: 60, SCRIPTED + MOUNTED: 1000}
_WITH_PARAMETERS = re.compile(f"[{LINK}{IMAGE}][^ \n?;]*+[?;][^ \n]*")
_RELATIVE_IMAGE = re.compile(f"{IMAGE}(?![a-z]+:|/)")


def read_contents(visits: Sequence[Visit], load: Loader) -> None:
    """Give each of one site's pages its `content`, unless nothing is left of it."""
    pages = [visit for visit in visits if visit.outline and visit.is_page]
    reader = _Reader(*learn_site(pages, load))
    for page, outline in zip(pages, outlines_of(pages, load), strict=True):
        page.content = reader.content(page, outline)
        if page.content is None:  # Pages that scripts draw have equal bodies too.
            page.digest = ""


def learn_site(pages: list[Visit], load: Loader) -> tuple[list[set[str]], Volatile]:
    """Return the frames of one site's pages, and what its twins show to be volatile."""
    frames = _frames(_sample(pages, load)) if len(pages) >= _MIN_FOR_A_FRAME else []
    lines = {line for frame in frames for line in frame}
    return frames, learn_volatile(_twins(pages, load), lines)


class _Reader:
    def __init__(self, frames: list[set[str]], volatile: Volatile) -> None:
        self._frames, self._volatile = frames, volatile
        self._framing = {line[:PLACE] for frame in frames for line in frame}
        self._changing = {*volatile.places, *volatile.addresses, *volatile.numbers}

    def content(self, page: Visit, outline: str) -> Content | None:
        flags, *lines = self._volatile.mask_session_tokens(outline).split("\n")
        known = {n: wording(line) for n, line in enumerate(lines) if line[:PLACE] in self._framing}
        layout, frame = _layout(self._frames, set(known.values()))
        framing = {n for n, words in known.items() if words in frame}
        texts = [line[PLACE:] for line in lines]
        for n in [n for n, line in enumerate(lines) if line[:PLACE] in self._changing]:
            texts[n] = self._volatile.masked(lines[n][:PLACE], texts[n])
        inner = [n for n, text in enumerate(texts) if text and n not in framing]
        body = [texts[n] for n in inner if lines[n][0] != FRAME]
        if _is_blank(body, flags):
            return None
        start, end = inner[0], inner[-1] + 1
        whole, own = ("\n".join([page.title, *filter(None, t)]) for t in (texts, texts[start:end]))
        # The same relative address is another picture in another folder.
        folder = (
            path_of(page.url_without_tracking).rpartition("/")[0]
            if _RELATIVE_IMAGE.search(whole)
            else ""
        )
        outside = (n for n in framing if not start <= n < end and "#" in known[n])
        return Content(
            short_key(folder + whole),
            short_key(own),
            short_key(lines[start][:PLACE] + lines[end - 1][:PLACE]),
            layout,
            tuple((known[n][PLACE:], texts[n]) for n in sorted(outside))
            if self._frames[1:]
            else (),
        )


def _is_blank(own: list[str], flags: str) -> bool:
    size = 0
    for text in own:
        size += weight(text) + (IMAGE in text) * _MIN_OWN[""]
        if size >= _MIN_OWN[flags]:
            return False
    return True


def _layout(frames: list[set[str]], lines: set[str]) -> tuple[int, set[str]]:
    """Return the frame that a page has nearly all of, with its number. Frames can share lines."""
    fitting = [n for n, frame in enumerate(frames) if len(frame & lines) >= 0.7 * len(frame)]
    best = max(fitting, key=lambda n: len(frames[n] & lines), default=len(frames))
    return best, frames[best] if fitting else set()


def _frames(sample: list[set[str]]) -> list[set[str]]:
    """Return the wording of the lines that each layout has on nearly all its pages."""
    frames: list[set[str]] = []
    while len(sample) >= _MIN_FOR_A_FRAME and len(frames) < _MAX_LAYOUTS:
        counts = Counter(line for page in sample for line in page)
        # A line that a few pages lack tells this layout from theirs.
        telling = [(n, line) for line, n in counts.items() if 0.7 <= n / len(sample) < 1]
        mark = max(telling, default=(0, ""))[1]
        own = [page for page in sample if not mark or mark in page]
        counts = Counter(line for page in own for line in page)
        frame = {line for line, count in counts.items() if count >= _NEARLY_ALL * len(own)}
        if not frame or len(own) < _MIN_FOR_A_FRAME:
            break
        frames.append(frame)
        sample = [page for page in sample if mark and mark not in page]
    return frames


def _sample(pages: list[Visit], load: Loader) -> list[set[str]]:
    """Copies of one page count once, or all of it would be taken for the frame."""
    chosen, size = spread(pages, _MAX_SAMPLED_PAGES), 0
    sample: dict[tuple[str, ...], set[str]] = {}
    for page, outline in zip(chosen, outlines_of(chosen, load), strict=True):
        if lines := wording(outline).split("\n")[1:]:
            sample.setdefault((page.title, lines[0][:PLACE], max(lines, key=len)), set(lines))
        if (size := size + len(outline)) > _MAX_CHARACTERS:
            break
    return list(sample.values())


def _twins(pages: list[Visit], load: Loader) -> list[tuple[str, str]]:
    firsts: dict[tuple[str, str, str], Visit] = {}
    pairs: dict[str, tuple[Visit, Visit]] = {}
    for page in pages:
        day = page.response.time[:8] if page.response else ""
        first = firsts.setdefault((page.url_without_tracking, page.title, day), page)
        if first is not page:
            pairs.setdefault(page.url_without_tracking, (first, page))
        elif page.earlier:
            pairs[page.url_without_tracking] = page, replace(page, outline=page.earlier)
    chosen = [page for pair in spread(list(pairs.values()), _MAX_TWINS) for page in pair]
    outlines, twins, size = outlines_of(chosen, load), [], 0
    while size < _MAX_CHARACTERS and (two := tuple(islice(outlines, 2))):
        twins.append((two[0], two[1]))
        size += len(two[0]) + len(two[1])
    return twins


def spread(items: list[T], most: int) -> list[T]:
    count = min(len(items), most)
    return [items[n * len(items) // count] for n in range(count)]


def outlines_of(pages: list[Visit], load: Loader) -> Iterator[str]:
    return map(_unaddressed, pages, load(page.outline for page in pages))


def _unaddressed(page: Visit, outline: str) -> str:
    """Take out of an outline what only repeats the address at which it was fetched."""
    for spelling in (quote(page.url, safe=""), page.url, unquote(page.url)):
        if spelling in outline:
            outline = _as_text(outline, spelling)
    host = origin_of(page.url_without_tracking).partition("//")[2]
    if host in outline:
        for start in ("https://www.", "http://www.", "https://", "http://", "//www.", "//"):
            outline = outline.replace(f"{LINK}{start}{host}/", f"{LINK}/")
            outline = outline.replace(f"{IMAGE}{start}{host}/", f"{IMAGE}/")
    tokens = tokens_in(page.canonical)
    if "?" in outline or ";" in outline:
        outline = _WITH_PARAMETERS.sub(
            lambda found: _strip_tracking_params(found[0], tokens), outline
        )
    for token in tokens:
        if token in outline:  # A folder that holds it.
            outline = ADDRESS.sub(lambda found: _without_folder(found[0], token), outline)  # noqa: B023
    return outline


def _as_text(outline: str, url: str) -> str:
    """Where the URL is a link's whole address, another copy of the page may have it too."""
    first, *rest = outline.split(url)
    for piece in rest:
        whole = piece[:1] in ("", " ", "\n", "&", ",", ".", ")")
        first += (url if first[-1:] in (LINK, IMAGE) or not whole else "@") + piece
    return first


def _strip_tracking_params(address: str, tokens: list[str]) -> str:
    """A link carries the session of the page that it is on. An image's address is left whole."""
    path, *pairs = re.split("[?&;]", address)
    own = tokens if address[0] == LINK else ()
    kept = (p for p in pairs if not (is_known_noise(p) or any(token in p for token in own)))
    return "&".join([path, *kept]).replace("&", "?", 1)


def _without_folder(address: str, token: str) -> str:
    if address[0] != LINK:
        return address
    return "/".join(part for part in address.split("/") if token not in part or LINK in part)
