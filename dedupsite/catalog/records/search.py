"""What the words of a search ask for. A URL must have them all."""

import fnmatch
import glob
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

from dedupsite.dedup.scope import InvalidScope, domain_in, forms_of, is_within
from filters import InvalidURL, canonical_url
from filters.messages import Message
from filters.urls.canonical import host_of
from filters.urls.escapes import name_of
from similarity.urls.shapes import split_url

MOST_TERMS, LONGEST_SEARCH = 10, 2000
_ENCODINGS = ("utf-8", "gbk", "big5")
_PARAMETER = re.compile(r"[?&]([^?&=/]+)=?|([^?&=/]+)=").fullmatch
_ADDRESS = re.compile(r"(?i)(https?://)?([^/?#:]+)(:[0-9]{1,5})?([/?].*)?").fullmatch


class Term(NamedTuple):
    kind: str  # word, parameter, glob, or prefix, which can be of any host and any path.
    text: str
    spellings: tuple[str, ...]  # In lower case. A URL that has the term holds one of them.
    domain: str = ""
    port: str = ""
    pattern: re.Pattern[str] | None = None  # A glob's. Its `text` is its longest literal part.

    def is_in(self, url: str, title: str) -> bool:
        if self.kind == "word":
            lower = url.lower()
            return any(s in lower for s in self.spellings) or self.text.lower() in title.lower()
        if not url:
            return False
        origin, path, query = split_url(canonical := canonical_url(url))
        if self.kind == "parameter":
            names = {name_of(pair).lower() for pair in re.split("[&;]", query)}
            return any(name in self.spellings or unquote(name) in self.spellings for name in names)
        if self.domain and not is_within(host_of(canonical), frozenset([self.domain])):
            return False
        if self.pattern:
            forms = (form.lower() for form in forms_of(url, canonical))
            return origin.endswith(self.port) and any(map(self.pattern.match, forms))
        whole = f"{path}?{url.partition('?')[2]}".lower()
        return origin.endswith(self.port) and (
            not self.text
            or whole.startswith(self.spellings)
            or unquote(whole).startswith(self.spellings)
        )


def terms_in(search: str, is_known: Callable[[str], bool]) -> list[Term]:
    """`is_known` says whether a domain occurs, since `index.php` could be one too."""
    words = search.split()
    if len(words) > MOST_TERMS or len(search) > LONGEST_SEARCH:
        raise InvalidScope(
            Message(
                "a search takes up to {most} words, and {longest} characters",
                most=MOST_TERMS,
                longest=f"{LONGEST_SEARCH:,}",
            )
        )
    return [_term(word, is_known) for word in words]


def _term(typed: str, is_known: Callable[[str], bool]) -> Term:
    word = typed.rstrip("*") or typed
    open_end = typed[len(word) :]
    if word.startswith("/"):
        return _glob(typed) if "*" in word else Term("prefix", word, _spellings(word))
    if "*" not in word and (found := _PARAMETER(word)):
        return Term("parameter", name := found[1] or found[2], _spellings(name))
    if found := _ADDRESS(word):
        scheme, host, port, rest = found.groups("")
        with suppress(InvalidScope, InvalidURL):
            domain = domain_in(host).removeprefix("www.")
            # `*.md` and `*.zip` are files, although they are also top-level domains.
            is_name = "." in host.removeprefix("*.") + domain
            if scheme or (is_name and is_known(domain)):
                path = "" if rest == "/" else "/" + rest.removeprefix("/") if rest else ""
                port = "" if port in (":80", ":443") else port
                if "*" in path:
                    return _glob(path + open_end)._replace(domain=domain, port=port)
                return Term("prefix", path, _spellings(path) if path else (), domain, port)
    if "*" in (inner := word.lstrip("*") if open_end else word):
        return _glob(f"*{typed}")
    return Term("word", inner, _spellings(inner))


def _glob(text: str) -> Term:
    """Only `*` is special, because the `?` and `[` of a typed URL stand for themselves."""
    globs = ("*".join(map(glob.escape, each.lower().split("*"))) for each in _spellings(text))
    longest = max(text.split("*"), key=len)
    pattern = re.compile("|".join(map(fnmatch.translate, globs)))
    return Term("glob", longest, _spellings(longest) if longest else (), pattern=pattern)


def _spellings(text: str) -> tuple[str, ...]:
    """As typed, and as sites escape it. Escapes hide a letter's case from the database."""
    cases = {text, plain := unquote(text), plain.lower(), plain.title(), plain.upper()}
    found = {case.lower() if case.isascii() else case for case in cases} | {plain.lower()}
    for case in cases:
        for encoding in _ENCODINGS:
            with suppress(UnicodeError):
                found.add(quote(case, safe="/?&=%+,:;@~!$'()*", encoding=encoding).lower())
    return tuple(sorted(found))


def title_spellings(word: str) -> list[str]:
    """As the word can stand in a response's stored facts."""
    cases = {word.lower()} if word.isascii() else {word, word.lower(), word.title(), word.upper()}
    return [json.dumps(case, ensure_ascii=False)[1:-1] for case in cases]
