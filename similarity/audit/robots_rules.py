"""The robots.txt rules that a URL suggests. A target is a URL's path and query.

Every name and value in a pattern is closed by a delimiter or by `$`, so that none matches a
longer one.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from filters import traps
from filters.traps import Trap
from filters.urls.spelling import mask_in_prose

MAX_SCOPE_DEPTH = 4  # Deeper folders and later pairs would only multiply the candidates.
MAX_PAIRS = 8
MAX_LITERAL_LENGTH = 300  # With the limits on lines, a file stays under RFC 9309's 500 KiB.

PARAMETER, PATH, VALUE = range(3)  # Of rules that block as many, the first kind is preferred.

# Outlines do not list styles and scripts, so one that the crawl missed may have these anywhere.
_IS_CACHE_BUSTER = re.compile(
    r"(?i)(?:_|[vtrh]|ts|cb|ver|version|rev|revision|build|hash|m?time|timestamp|\w*cache\w*)="
    r"|v?[0-9a-f.]+\Z"
).match
_UP_TO_YEAR = re.compile(r".*?[=/](?:19|2[0-9])[0-9]{2}[-/&_.]").match
_PATH_PARAMETER = re.compile(r";\w+=")


class Rule(NamedTuple):
    kind: int
    scope: str  # What each of its patterns starts with.
    text: str = ""  # For a PARAMETER, `name=`. For a VALUE, the pair. For a PATH, the rest.

    @property
    def patterns(self) -> list[str]:
        if self.kind == PATH:
            return [self.scope + self.text]
        starts = ("", "*&") if self.scope.endswith("?") else ("*?", "*&")
        ends = ("$", "&") if self.kind == VALUE else ("",)
        return [self.scope + start + self.text + end for start in starts for end in ends]


@lru_cache(maxsize=10_000)
def is_literal(text: str) -> bool:
    """Say whether a pattern can hold it as it is, and shows no password by that."""
    is_plain = len(text) <= MAX_LITERAL_LENGTH and not re.search(r"[^!-~]|[*$#]", text)
    return is_plain and mask_in_prose(text) == text


def parameter_rules(target: str) -> Iterator[tuple[Rule, str]]:
    """Yield the rules for each parameter and for its value, each with the pair."""
    path, _, query = target.partition("?")
    if not query:
        return
    own = [f"{path}?"] if is_literal(path) else []
    everywhere = [*_folders(path), *own]
    for pair in filter(None, query.split("&")[:MAX_PAIRS]):
        name, equals, _ = pair.partition("=")
        texts = [(PARAMETER, name + equals)] if name and equals and is_literal(name) else []
        texts += [(VALUE, pair)] if is_literal(pair) else []
        for scope in own if _IS_CACHE_BUSTER(pair) else everywhere:
            yield from ((Rule(kind, scope, text), pair) for kind, text in texts)


def copy_rules(target: str, original: str) -> Iterator[Rule]:
    """Yield rules for what a copy's path adds to its original's, such as `/print/` at one end."""
    path, kept = target.partition("?")[0], original.partition("?")[0]
    if path == kept or not is_literal(path):
        return
    for name in _PATH_PARAMETER.findall(path):
        if name not in kept:
            yield from (Rule(PATH, folder, f"*{name}") for folder in _folders(path))
    for folder in _folders(path)[1:]:
        if not kept.startswith(folder) and kept.endswith(path[len(folder) - 1 :]):
            yield Rule(PATH, folder)
    stem = re.sub(r"/\Z|\.\w{2,5}\Z", "", kept)
    ending = path[len(stem) :]
    if path.startswith(stem) and re.match(r"[/._-]\w", ending) and path == target:
        yield from (Rule(PATH, folder, f"*{ending}$") for folder in _folders(stem))


def trap_rules(target: str, trap: Trap) -> Iterator[Rule]:
    path, _, query = target.partition("?")
    if not is_literal(path):
        return
    if trap.kind == traps.CALENDAR:
        if (year := _UP_TO_YEAR(target)) and is_literal(year[0]):
            yield Rule(PATH, year[0])
    elif trap.kind == traps.SEGMENTS:
        start, _, rest = f"/{trap.pattern.split('/', 3)[3]}".removesuffix("…").partition("…")
        if is_literal(start + rest):
            yield Rule(PATH, start, f"*{rest}" if rest else "")
    elif trap.kind == traps.FILTERS:
        yield Rule(PATH, f"{path}?", "*&" * trap.high)
    elif trap.kind == traps.PARAMETERS:
        pair = query.rpartition("&")[2]
        if is_literal(pair) and query.endswith(f"&{pair}&{pair}"):
            yield Rule(PATH, f"{path}?", f"*&{pair}&{pair}$")


def _folders(path: str) -> list[str]:
    ends = [slash.end() for slash in re.finditer("/", path)][:MAX_SCOPE_DEPTH]
    return [path[:end] for end in ends if is_literal(path[:end])]
