"""A query as a template sees it: its parameters' names, and the values that choose the page."""

import re
from functools import lru_cache

from filters.rules.switches import is_known_noise
from similarity.urls.segments import ID, read_segment, starts_with_verb

NEVER, MAYBE, ALWAYS = range(3)  # Whether a value chooses the page.

_VERBS = "action|act|do|op|cmd|command|task|mode|step|api[-_]?version"
_TAKES_NUMBERS = re.compile(f"(?i){_VERBS}").fullmatch
_CHOOSING = re.compile(
    rf"(?i)_*(?:{_VERBS}|\w*(?:action|route|controller|module|method|handler|operation)|func"
    r"|function|mod|view|(?:main_)?page|dispatch|sa|area|screen|service)_*"
).fullmatch
# These carry what a person typed or picked, or where they came from or go next.
_DATA = re.compile(
    r"(?i)(?:[\w.%]*?[-_.])?(?:q|s|k|w|wd|kw|query|search\w*|keywords?|terms?|text|title|name|tags?"
    r"|cat|category|author|user(?:name)?|sort\w*|order\w*|dir|lang\w*|locale|hl|currency|country"
    r"|colou?r|size|filter\w*|ref\w*|from|source|src|via|next|goto|back|return\w*|redir\w*|dest\w*"
    r"|target|continue|\w*(?:url|uri|link|file|path|id)|ie|encoding|charset|callback|slug|key)_?"
).fullmatch
_WORD = re.compile(r"[/.]?[A-Za-z_][\w./:-]{0,100}").fullmatch
_ROUTE = re.compile(r"/?[A-Za-z_][\w-]*(?:/[\w-]+)+/?").fullmatch
_SEPARATOR = re.compile(r"&|;(?=[A-Za-z_][\w.%-]*(?:[=;&]|\Z))|;\Z")
_INDEX = re.compile("%5B[0-9]+%5D")
_LONGEST_BARE_NAME = 24


def pairs_in(query: str) -> list[str]:
    """Some sites part their parameters by semicolons."""
    return [p for p in (_SEPARATOR.split(query) if ";" in query else query.split("&")) if p]


@lru_cache(maxsize=50_000)
def read_pair(pair: str) -> tuple[str, int, str]:
    """Return its name, whether its value chooses the page, and the pair without its ids.

    What may choose does so on a script that serves a whole site, unless it takes very many values.
    """
    name, equals, value = pair.partition("=")
    if not value.strip("="):
        bare = not equals or len(name) > _LONGEST_BARE_NAME
        is_value = len(name) > _LONGEST_BARE_NAME or (bare and read_segment(name).text == ID)
        return ID if is_value else _INDEX.sub("%5B%5D", name), NEVER, pair
    name = _INDEX.sub("%5B%5D", name)
    if _TAKES_NUMBERS(name) and (len(value) <= 2 or "version" in name.lower()):
        return name, ALWAYS, pair
    if not _WORD(value) or is_known_noise(pair):
        return name, NEVER, pair
    if (shown := "/".join(read_segment(part).text for part in value.split("/"))) == ID:
        return name, NEVER, pair
    routed = _ROUTE(value)
    if _CHOOSING(name):
        chooses = ALWAYS
    elif _DATA(name):  # Drupal has its routes in q, and ThinkPHP in s.
        chooses = MAYBE if routed and name in ("q", "s") else NEVER
    else:
        chooses = ALWAYS if routed or starts_with_verb(value) else MAYBE
    return name, chooses, f"{name}={shown}"
