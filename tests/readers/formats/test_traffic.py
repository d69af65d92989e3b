"""Access logs, Burp's items, ARC, and WARC files whose lengths are wrong."""

import re
from base64 import b64encode

import pytest

from benchmarks.inputs.warcs import Fetch
from dedupsite.readers import AmbiguousInput, InputError
from tests.readers.reading import A, B, C, documents, read, responses, understood, urls

PAGE = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<title>T</title><p>Some words"


def logged(*requests, start=""):
    return "\n".join(f'{start}::1 - ann [2/Mar/2025:09:14:00 +0000] "{r}" 404 5' for r in requests)


def test_a_log_needs_a_base_and_rejects_what_is_no_request():
    content = logged(
        "POST /a?q=\\x22 HTTP/1.1", "\\x16\\x03", "GET //b HTTP/2.0", f"GET {C} HTTP/1.0"
    )
    with pytest.raises(AmbiguousInput, match=r"access log.*--base"):
        read(content)
    assert urls(content, base=A) == [
        "/a?q=%22",
        "the request is for no URL",
        "https://example.com//b",
        C,
    ]
    assert read(content, base=A)[0].detail.method == "POST"
    found = responses(content, base=A)[0]
    assert (found.status, found.time) == (404, "20250302091400")


def test_a_log_of_several_hosts_names_them_itself():
    assert urls(logged("GET /a HTTP/1.1", start="example.com:443 ")) == [A]


@pytest.mark.parametrize("encoded", [True, False])
def test_burp_gives_the_method_the_body_and_the_response(encoded):
    def field(name, text):
        text = b64encode(text.encode()).decode() if encoded else text
        return f'<{name} base64="{str(encoded).lower()}"><![CDATA[{text}]]></{name}>'

    request = "POST /a HTTP/1.1\r\ncontent-type: application/json\r\n\r\n[1]"
    item = (
        f"<url>{A}</url><method>POST</method>{field('request', request)}{field('response', PAGE)}"
    )
    content = f'<items burpVersion="1"><item>{item}</item><item><url>{B}</url></item></items>'
    assert read(content)[0].detail[1:4] == ("POST", b"[1]", "application/json")
    assert [found and (found.status, found.title) for found in responses(content)] == [
        (200, "T"),
        None,
    ]


def test_an_arc_file_gives_its_captures_and_knows_a_cut():
    content = "filedesc://a.arc 0.0.0.0 20010304120000 text/plain 2\n2 \n"
    content += "dns:example.com 192.0.2.1 20010304120000 text/dns 1\nx\n"
    content += f"{A} b 192.0.2.1 20010304120100 text/html 200 - - 9 a.arc {len(PAGE)}\n{PAGE}\n"
    assert urls(content) == [f"{A} b"]
    assert [(found.title, found.time) for found in responses(content)] == [("T", "20010304120100")]
    with pytest.raises(InputError, match="cut short"):
        read(content[:-5])


@pytest.mark.parametrize("off", [-30, -3, 6, 9, 25])
@pytest.mark.parametrize("wrong", range(3))
def test_a_wrong_length_loses_neither_a_record_nor_its_end(wrong, off):
    records = [
        Fetch(url, f"<p>{'Some words. ' * 5}The end of {url}").as_warc() for url in (A, B, C)
    ]
    whole = documents(b"".join(records))
    records[wrong] = re.sub(
        rb"(?<=Length: )\d+", lambda n: b"%d" % (int(n[0]) + off), records[wrong]
    )
    assert documents(b"".join(records)) == whole
    assert f"record {wrong + 1} has a wrong length" in understood(b"".join(records)).warnings[0]


def test_a_record_whose_first_line_is_damaged_is_not_passed_over():
    a, b, c = (Fetch(url, "x").as_warc() for url in (A, B, C))
    with pytest.raises(InputError, match="damaged at record 2"):
        read(a + b.replace(b"WARC/", b"WAXC/") + c)
