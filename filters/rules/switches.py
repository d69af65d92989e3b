"""The single rules, each of which takes one kind of difference out of a parsed URL.

The lists here decide stored fingerprints, so they belong to RULES_VERSION.
"""

import re
from collections.abc import Callable

from filters.lazy import lazy_pattern
from filters.urls.canonical import Parts, host_of

Step = Callable[[Parts], Parts]  # It returns the very same object if it changes nothing.

_TRACKER_PREFIXES = "utm_|mtm_|hsa_"
_TRACKERS = (
    "pk_(?:campaign|kwd|keyword|source|medium|content|cid)"
    "|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|gad_campaignid|srsltid|_ga|_gl"
    "|fbclid|igshid|igsh|mibextid|msclkid|twclid|ttclid|yclid|ysclid|li_fat_id|_openstat"
    "|mc_cid|mc_eid|mkt_tok|_hsenc|_hsmi|__hstc|__hssc|__hsfp|hsctatracking|vero_id|s_kwcid"
    "|spm|scm|spm_id_from|vd_source|share_source|share_medium|bd_vid|hmsr|hmpl|hmcu|hmkw|hmci"
)
_SESSIONS = (
    r"jsessionid|phpsessid|aspsessionid[a-z]*|asp\.net_sessionid|sessid|sessionid|cfid|cftoken"
    "|oscsid|zenid"
)
# A plain `sid` is as often a story's or a section's id, so it needs a session's kind of value.
_SESSION_PAIRS = "(?:sid|session_id)=[0-9a-z]{26,}"
# In lower case, every tracker and session id starts with one of these.
NOISE_STARTS = "|".join([_TRACKER_PREFIXES, _TRACKERS, _SESSIONS, _SESSION_PAIRS])
INDEX_FILE = r"(?:index|default)\.(?:s?html?|php|aspx?|jsp|cfm)"

is_tracker = re.compile(
    rf"(?:(?:{_TRACKER_PREFIXES})[^=]*|{_TRACKERS})(?:=|\Z)", re.IGNORECASE | re.ASCII
).match
is_session = re.compile(rf"(?:{_SESSIONS})(?:=.*)?|{_SESSION_PAIRS}", re.IGNORECASE).fullmatch
# Not after a dot segment, which the removal would bring to life.
_SESSION_IN_SEGMENT = lazy_pattern(r"(?<!/\.)(?<!/\.\.)(?:;jsessionid=[^;/]*)+", re.IGNORECASE)
_SESSION_SEGMENT = lazy_pattern(r"/\(S\([0-9a-z]{24}\)\)(?=/)", re.IGNORECASE)
_INDEX_FILE = lazy_pattern(INDEX_FILE, re.IGNORECASE)
_LOWERED_ESCAPE = lazy_pattern("%[0-9a-f]{2}")
_SECURE = {"http": "https", "ws": "wss"}


def drop_pairs(parts: Parts, unwanted: Callable[[str], object]) -> Parts:
    pairs = [pair for pair in parts.pairs if not unwanted(pair)]
    return parts if len(pairs) == len(parts.pairs) else parts._replace(pairs=pairs)


def host_in(parts: Parts) -> str:
    return host_of(f"//{parts.authority}")


def bare_host(host: str) -> str:
    """Take `www.` off, unless it is the site's own name, as in `www.com`."""
    while host.startswith("www.") and "." in host[4:].strip("."):
        host = host[4:]
    return host


def lower_path(path: str) -> str:
    path = path.lower()
    return _LOWERED_ESCAPE.sub(lambda escape: escape[0].upper(), path) if "%" in path else path


def is_known_noise(pair: str) -> bool:
    return bool(is_tracker(pair) or is_session(pair))


def ignore_trackers(parts: Parts) -> Parts:
    return drop_pairs(parts, is_tracker) if parts.pairs else parts


def ignore_sessions(parts: Parts) -> Parts:
    path = parts.path
    while ";" in path or "(" in path:
        shorter = _SESSION_SEGMENT.sub("", _SESSION_IN_SEGMENT.sub("", path))
        if shorter == path:
            break
        parts, path = parts._replace(path=shorter), shorter
    return drop_pairs(parts, is_session) if parts.pairs else parts


def ignore_scheme(parts: Parts) -> Parts:
    if parts.scheme not in _SECURE:
        return parts
    return Parts(_SECURE[parts.scheme], parts.authority.removesuffix(":443"), *parts[2:])


def ignore_www(parts: Parts) -> Parts:
    if "www." not in parts.authority:
        return parts
    user, at, address = parts.authority.rpartition("@")
    host, colon, port = address.partition(":")
    bare = bare_host(host)
    return (
        parts if bare == host else Parts(parts.scheme, user + at + bare + colon + port, *parts[2:])
    )


def ignore_index_files(parts: Parts) -> Parts:
    folder, _, name = parts.path.rpartition("/")
    return parts._replace(path=folder + "/") if _INDEX_FILE.fullmatch(name) else parts


def ignore_trailing_slash(parts: Parts) -> Parts:
    if parts.path == "/" or parts.path[-1] != "/":
        return parts
    return parts._replace(path=parts.path.rstrip("/") or "/")


def ignore_path_case(parts: Parts) -> Parts:
    path = lower_path(parts.path)
    return parts if path == parts.path else parts._replace(path=path)


def ignore_routes(parts: Parts) -> Parts:
    return parts._replace(route="") if parts.route else parts
