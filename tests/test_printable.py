import json
import logging
import sys

from hypothesis import given
from hypothesis import strategies as st

from dedupsite.printable import printable_json, printable_urls
from filters import canonical_url

CONTROLS = [chr(code) for code in (*range(1, 0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\r"]
CONTROLS += "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
ODD = st.text(st.sampled_from([*CONTROLS, *"/?&=# a%1中"]), max_size=8)


@given(ODD)
def test_an_escaped_url_is_the_same_url_and_escaped_json_the_same_value(rest):
    url = f"https://example.com/{rest}"
    line, written = printable_urls(url), printable_json(json.dumps(url, ensure_ascii=False))
    assert {*line + written} & {*CONTROLS} <= {"\t"}
    assert (canonical_url(line), json.loads(written)) == (canonical_url(url), url)


def test_the_log_has_no_control_character_no_password_and_no_forged_line():
    try:
        raise ValueError("\x1bc\x9b https://ann:secret@example.com/")
    except ValueError:
        record = logging.LogRecord(
            "a", 40, "", 0, "at %s", ("\x1bc\u202e\nforged",), sys.exc_info()
        )
    lines = logging.getLogger().handlers[0].format(record).split("\n")
    assert lines[0].endswith("at ?c??forged")
    assert lines[-1] == "ValueError: %1Bc%C2%9B https://***@example.com/"
