import gzip

import pytest

from dedupsite.readers import InputError
from tests.readers.reading import A, B, read, urls

HTTP = "HTTP/1.1 404 Not Found\r\nContent-Type: text/html\r\n\r\nWARC/1.0\r\n"
TIME = "20240105100000"


def record(kind, url, block=HTTP):
    headers = f"WARC-Type: {kind}\r\nContent-Length: {len(block)}\r\nWARC-Target-URI: {url}"
    return f"WARC/1.0\r\n{headers}\r\n\r\n{block}\r\n\r\n".encode()


RECORDS = [
    record("request", A, "GET /a HTTP/1.1\r\n\r\n"),
    record("response", f"<{A}>"),
    record("resource", "metadata://crawler/log"),
    record("revisit", B, ""),
]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_only_captures_are_records(pack):
    first, second = read(b"".join(map(pack, RECORDS)))
    assert [first[:2], second[:2]] == [(2, A), (4, B)]
    assert first.detail.columns == {"record": "response", "status": "404", "type": "text/html"}


def test_a_warc_cut_inside_any_record_is_refused():
    for end in range(1, len(RECORDS[1]) - 4):
        with pytest.raises(InputError, match="cut short"):
            read(RECORDS[3] + RECORDS[1][:end])


def test_a_wrong_length_is_damage():
    with pytest.raises(InputError, match="damaged at record 2"):
        read(RECORDS[1].replace(f"Length: {len(HTTP)}".encode(), b"Length: 5") + RECORDS[3])


@pytest.mark.parametrize("header", ["", " CDX N b a m s k S\n"])
def test_cdx_gives_the_original_url_with_its_spaces(header):
    rows = [f"com,example)/ {TIME} {url} text/html 200 ABC 12" for url in (A, f"{B} c")]
    content = header + "\n".join([*rows, rows[0][:-15]])
    assert urls(content) == [A, f"{B} c", "the line has too few fields"]
    columns = {"time": TIME, "type": "text/html", "status": "200", "digest": "ABC"}
    assert read(content)[1].detail.columns == columns


def test_cdx_follows_the_order_of_its_header():
    assert urls(f" CDX s a\n200 {A}") == [A]


def test_cdxj_gives_the_url_field():
    row = f'com,example)/ {TIME} {{"url": "{A}", "status": "200", "offset": "7"}}'
    first, second = read(f"!OpenWayback-CDXJ 1.0\n{row}\n{row[:-5]}")
    assert (first.line, first.text, first.detail.columns) == (2, A, {"time": TIME, "status": "200"})
    assert second.rejection == "not valid JSON"
