"""What a URL's form alone tells: its known noise, and whether it is for print or for a session."""

import re
from functools import lru_cache

from filters.rules import Rules, loosened
from filters.rules.switches import INDEX_FILE, NOISE_STARTS, ignore_sessions, is_session, is_tracker
from filters.tokens import TOKEN
from filters.urls.canonical import host_of, split_canonical
from filters.urls.escapes import name_of

_TWINS = Rules.of(switches=["scheme", "www", "index-files"]).steps
_MAY_HAVE_INDEX_FILE = re.compile(f"/{INDEX_FILE}").search
_MAY_HAVE_TRACKING = re.compile(rf"[?&](?:{NOISE_STARTS})|;jsessionid=|\(s\(").search
# Alibaba's trackers have names that other sites use for their own ends, but not such values.
_OTHER_USE_OF_THE_NAME = re.compile(r"(?i)s[cp]m(?:=[^.]*\.?[^.]*)?").fullmatch
_SESSION_VALUE = re.compile(r"[A-Za-z0-9]{16}|[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-").search
_SHORTEST_SESSION_IN_A_PATH = len(";jsessionid=") + 16
_COLDFUSION_TOKEN = re.compile(r"(?i)cftoken=[\w-]{8}").match
_PRINT_PAIR = re.compile(
    r"(?i)print(?:able|er|view|mode|version|page|out|_\w+|er[-_]?friendly)?(?:=(?:1|y|yes|true|on)?)?"
    r"|(?:view|format|mode|output|action|layout|tmpl|template|display|media|do|op|style|version)"
    r"=print[\w-]*"
).fullmatch
_PRINT_PATH = re.compile(
    r"(?i)/print(?:able|er[-_]?friendly)?(?=/|\.\w+\Z|\Z)|[._-]print(?=\.\w+\Z)"
)
_PAGE_NAMES = r"(?:p|pg|pn|page[-_]?(?:d|no|num|number|index)?|offset|start|from|skip|cursor)"
_FIRST_PAGE = re.compile(r"(?i)(?:page[-_]?(?:d|no|num|number)?|pg)=1|(?:offset|start)=0").fullmatch
is_paging = re.compile(
    rf"(?i)[?&]{_PAGE_NAMES}=|[/_-](?:page|p)?[/_-]?\d{{1,4}}(?:/|\.\w+)?\Z"
).search
is_sign_in = re.compile(
    r"(?i)log[-_]?[io]n|sign[-_]?(?:in|on|up)|/o?auth(?!or)|passport|/sso\b|regist|passw"
    r"|anmeld|connexion|%E7%99%BB(?:%E5%BD%95|%E5%85%A5)"  # The last is Chinese.
).search
_IS_A_GATE = re.compile(
    r"(?i)consent|captcha|challenge|paywall|age[-_]?(?:gate|check|verif)"
).search
# Parameters by which wikis, trackers and repository browsers ask for another view of a page.
asks_for_a_view = re.compile(
    r"(?i)(?:action|do|a|op|mode|cmd)="
    r"(?:history|diff|revisions?|blame|annotate|raw|source|edit|info|backlinks?|export_raw)"
    r"|(?:oldid|diff|rev|revision|old_version)=.+"
).fullmatch
# A word of a URL whose content equals another's only until a release or a translation.
VERSION_OR_LANGUAGE = (
    r"latest|newest|current|stable|lts|dev|next|previous|beta|nightly|master|main|trunk|head"
    r"|v\d+(?:\.\w+)*|\d+(?:\.[\dx]+)+"
    r"|[a-z]{2}(?:[-_](?:[a-z]{2}|han[st]|\d{3}))?"
)
_TOKEN_IN_PATH = re.compile(rf";\w{{1,30}}={TOKEN.pattern}")


def is_tracking(pair: str) -> bool:
    """Say whether it is a known tracker, or a session id whose value is a token."""
    if is_tracker(pair):
        return not _OTHER_USE_OF_THE_NAME(pair)
    return bool(is_session(pair) and _SESSION_VALUE(pair.partition("=")[2]))


def without_tracking(canonical: str) -> str:
    """Take out all that can go with no response to show it."""
    if not (_may_have_session(canonical) and _MAY_HAVE_TRACKING(canonical.lower())):
        return canonical
    parts = split_canonical(canonical)
    path = ignore_sessions(parts._replace(pairs=[])).path
    if len(parts.path) - len(path) < _SHORTEST_SESSION_IN_A_PATH:
        path = parts.path
    pairs = [pair for pair in parts.pairs if not is_tracking(pair)]
    if any(map(_COLDFUSION_TOKEN, parts.pairs)):  # Its id is a short number beside that token.
        pairs = [pair for pair in pairs if not pair.lower().startswith(("cfid=", "cftoken="))]
    if path == parts.path and len(pairs) == len(parts.pairs):
        return canonical
    return parts._replace(path=path, pairs=pairs).joined()


def without_noise(canonical: str) -> str:
    """Equal for twins: URLs that differ in tracking, the scheme, `www.` or an index file."""
    url = without_tracking(canonical)
    if _MAY_HAVE_INDEX_FILE(url.lower()):
        return loosened(url, _TWINS)
    start = url[: url.index("/", url.index("/") + 2) + 1]
    return url if (plain := _without_scheme_and_www(start)) == start else plain + url[len(start) :]


@lru_cache(maxsize=10_000)
def _without_scheme_and_www(home_page: str) -> str:
    return loosened(home_page, _TWINS)


def _may_have_session(canonical: str) -> bool:
    return "?" in canonical or ";" in canonical or "(" in canonical


def with_rules(canonical: str, rules: Rules) -> str:
    return loosened(canonical, rules.steps_for(canonical)) if rules.steps else canonical


def comparison_key(canonical: str, rules: Rules) -> str:
    """As `without_noise`, for a URL that is canonical under rules, which may then apply again."""
    key = without_noise(canonical)
    return key if key is canonical else with_rules(key, rules)


def without_view(canonical: str) -> str:
    """Take out what asks for a page's print form or a list's first page, and a `;name=token`."""
    if "?" not in canonical and "rint" not in canonical and ";" not in canonical:
        return canonical
    parts = split_canonical(canonical)
    pairs = [pair for pair in parts.pairs if not (_PRINT_PAIR(pair) or _FIRST_PAGE(pair))]
    return parts._replace(
        path=_PRINT_PATH.sub("", _TOKEN_IN_PATH.sub("", parts.path)) or "/", pairs=pairs
    ).joined()


def leads_to_a_gate(canonical: str) -> bool:
    """Say whether its path is that of a sign-in form, a consent form or a robot check."""
    return bool(is_sign_in(canonical) or _IS_A_GATE(canonical.partition("?")[0]))


def is_print(canonical: str) -> bool:
    if "print" not in canonical.lower():
        return False
    parts = split_canonical(canonical)
    return any(map(_PRINT_PAIR, parts.pairs)) or bool(_PRINT_PATH.search(parts.path))


def tokens_in(canonical: str) -> list[str]:
    """Return what may be a session's id."""
    if not TOKEN.search(canonical):
        return []
    parts = split_canonical(canonical)
    return TOKEN.findall(" ".join([parts.path, *(p for p in parts.pairs if not is_tracker(p))]))


def has_session(canonical: str) -> bool:
    if not (_may_have_session(canonical) or TOKEN.search(canonical)):
        return False
    parts = split_canonical(canonical)
    return ignore_sessions(parts) is not parts or bool(tokens_in(canonical))


def origin_of(canonical: str) -> str:
    return canonical[: canonical.index("/", canonical.index("/") + 2)]


def path_of(canonical: str) -> str:
    """Return the address without its query, and without what may be a session's id."""
    return TOKEN.sub("", canonical.partition("?")[0])


def url_pattern(canonical: str) -> str:
    """Return its host, first folder and parameters, with `#` for a number and `*` for a name."""
    parts = split_canonical(canonical)
    segments = [segment for segment in parts.path.split("/") if segment]
    shapes = ["#" if segment.isdecimal() else "*" for segment in segments]
    if shapes[:1] == ["*"] and (len(shapes) > 1 or ("." in segments[0] and parts.pairs)):
        shapes[0] = segments[0]
    query = "&".join(f"{name}=" for name in sorted({*map(name_of, parts.pairs)}))
    return f"{host_of(canonical)}/{'/'.join(shapes)}{'?' * bool(query)}{query}"
