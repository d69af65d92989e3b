"""A redirect map, and its spelling for nginx and Apache. No URL can be read as their syntax."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ada_url import URL

from filters.urls.canonical import canonical_url
from filters.urls.spelling import mask_credentials, split_as_written
from similarity.audit.survey import Survey

_LONGEST = 3500  # nginx takes words of 4,096 bytes, and Apache lines of twice that.
_SPECIAL_IN_PATTERN = re.compile(r"[^A-Za-z0-9/_=&,:~@-]")
_SPECIAL_IN_TARGET = re.compile(r"""[$"\\{}\s]""")


class Redirect(NamedTuple):
    source: str
    target: str
    # It must not hold for another scheme or port, at which the same address is something else.
    strict: bool


def redirects_of(survey: Survey) -> list[Redirect]:
    """Each target is kept and gave its page, and so is the source of none."""
    visits = survey.visits
    pairs = {n: to for n, to in survey.copies() if visits[to].is_page}
    ends: defaultdict[str, set[int]] = defaultdict(set)
    for position, visit in enumerate(visits) if pairs else ():
        ends[_loosely(visit.canonical)].add(pairs.get(position, -1))
    found = (
        Redirect(
            visits[n].url,
            _without_login(visits[to].url),
            len(ends[_loosely(visits[n].canonical)]) > 1,
        )
        for n, to in pairs.items()
    )
    return [each for each in found if _is_public(each)]


def _without_login(url: str) -> str:
    return url.replace(split_as_written(url).user, "", 1)


def _is_public(redirect: Redirect) -> bool:
    """A server sees no user name, so it would redirect other pages too. Nor may it show one."""
    source, target, _ = redirect
    is_loop = canonical_url(source) == canonical_url(target)
    return not is_loop and all(mask_credentials(url) == url for url in (source, target))


def _loosely(canonical: str) -> str:
    return re.sub(r"\A\w+://(?:[^/]*@)?([^/]*?)(?::\d+)?/", r"\1/", canonical)


def nginx_lines(redirects: list[Redirect]) -> Iterator[str]:
    yield """# For nginx: include this in the `server` block of each host that it names.
# Behind a proxy that ends TLS, that must send X-Forwarded-Proto.
set $dedupsite_scheme $scheme;
if ($http_x_forwarded_proto = "https") { set $dedupsite_scheme https; }
set $dedupsite_address "$host$request_uri";
set $dedupsite_url "$dedupsite_scheme://$http_host$request_uri";
"""
    # A `map` would be quicker, but takes /A and /a for one address.
    for source, path, target, strict in _servable(redirects):
        name = "url" if strict else "address"
        start = f"{source.protocol}//{source.host}" if strict else source.hostname
        test = (
            f'~ "^{_pattern(start + path)}$"'
            if _SPECIAL_IN_TARGET.search(start + path)
            else f'= "{start}{path}"'
        )
        yield f'if ($dedupsite_{name} {test}) {{ return 301 "{target}"; }}\n'
    yield from _left_out(redirects)


def apache_lines(redirects: list[Redirect]) -> Iterator[str]:
    yield """# For Apache 2.4 with mod_rewrite: include this in each <VirtualHost> that it names.
# Behind a proxy that ends TLS, that must send X-Forwarded-Proto.
# Paths with %2F get here only with `AllowEncodedSlashes NoDecode`.
RewriteEngine On
"""
    for source, path, target, strict in _servable(redirects):
        host = _pattern(source.host) if strict else f"{_pattern(source.hostname)}(:[0-9]+)?"
        if strict:
            negated = "!" * (source.protocol == "http:")
            yield f'RewriteCond "%{{REQUEST_SCHEME}},%{{HTTP:X-Forwarded-Proto}}" {negated}https\n'
        request = f"^(?i:{host}) [A-Z]+ {_pattern(path)} "
        yield f'RewriteCond "%{{HTTP_HOST}} %{{THE_REQUEST}}" "{request}"\n'
        escaped = target.replace("%", r"\%")
        yield f'RewriteRule ^ "{escaped}" [R=301,L,NE,QSD]\n'
    yield from _left_out(redirects)


def _servable(redirects: list[Redirect]) -> Iterator[tuple[URL, str, str, bool]]:
    """Yield the source, its path and query as a browser sends them, the target, and `strict`."""
    for source, target, strict in redirects:
        start, end = URL(source), URL(target)
        address = start.href.partition("#")[0]
        path = address[address.index("/", len(start.protocol) + 2) :]
        to = _SPECIAL_IN_TARGET.sub(lambda found: f"%{ord(found[0]):02X}", end.href)
        # A server never sees a route, so it would redirect other pages too.
        unseen = start.hash.startswith(("#/", "#!"))
        web = {start.protocol, end.protocol} <= {"http:", "https:"}
        fits = max(len(_pattern(address)), 2 * len(to)) <= _LONGEST
        if web and fits and not unseen and address != to.partition("#")[0]:
            yield start, path, to, strict


def _left_out(redirects: list[Redirect]) -> Iterator[str]:
    if count := len(redirects) - sum(1 for _ in _servable(redirects)):
        yield f"# Left out, as too long or as a server cannot tell them apart: {count:,}.\n"


def _pattern(text: str) -> str:
    return _SPECIAL_IN_PATTERN.sub(lambda c: r"\." if c[0] == "." else rf"\x{ord(c[0]):02x}", text)
