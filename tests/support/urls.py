"""The labelled pairs, and generators of awkward URLs."""

import json
from pathlib import Path

from hypothesis import strategies as st

from filters import InvalidURL

DATA = Path(__file__).parents[1] / "data"
PAIRS = [json.loads(line) for line in (DATA / "pairs.jsonl").read_text("utf-8").splitlines()]


def _text_of(pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


_HOST = [*"ab1-.", "xn--", "0x", "www.", "com", "999"]
_TAIL = [*"ab1AZ/?&=;.,:@!$'()*+~-_", "..", "/.", "&&"]
_ODD = [*'%#\\ \t"<>[]^`{|}ü中', "%2e", "%2F", "%3b", "%3D", "%41", "%25", "%d6", "#/", "#!"]

_RULED = [
    *("/", "/", "/", "A", ".", "..", "index.html", "Default.aspx", "%c3%89", ";jsessionid=1"),
    *(f"(S({'a' * 24}))", "?", "&", "utm_source=1", "ref=1", "PHPSESSID=2", "x=1", "#/r"),
]

ruled_urls = st.builds(
    "{}://{}{}{}/{}".format,
    st.sampled_from(["http", "https", "ws", "ftp"]),
    _text_of(["www.", "WWW.", "u@"], 3),
    st.sampled_from(["example.com", "com", "com.", "com.cn"]),
    st.sampled_from(["", ":80", ":443", ":8080"]),
    _text_of(_RULED, 9),
)
nearly_plain_urls = st.builds(
    "{}://{}.{}/{}".format,
    st.sampled_from(["http", "https"]),
    _text_of(_HOST, 5),
    st.sampled_from(["com", "a", "x", "1", "0xa"]),
    _text_of(_TAIL, 14),
)
awkward_urls = st.builds(
    "{}{}example.com{}/{}".format,
    st.sampled_from(["http://", "HTTPS://", "ftp://", "wss:/", " https://u:p%41@"]),
    _text_of([*_HOST, "Ü", "中"], 3),
    st.sampled_from(["", ":80", ":443", ":08080", "."]),
    _text_of(_TAIL + _ODD, 14),
)


def or_none(function, url):
    try:
        return function(url)
    except InvalidURL:
        return None
