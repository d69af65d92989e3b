"""Each shortcut in reading pages gives what the plain way does."""

import base64
import hashlib
import io
import random
import re

import pytest
from resiliparse.parse.html import HTMLTree
from warcio.statusandheaders import StatusAndHeadersParser

from dedupsite.readers import InputError
from dedupsite.readers.detect import page_encoding
from dedupsite.readers.fields import digests, html_blocks, html_tags, outline, times
from dedupsite.readers.fields.form_fields import flattened
from dedupsite.readers.fields.headers import read_headers
from dedupsite.readers.formats import warc
from filters import caches

MARKUP = (
    "<div>|</div>|<div class=nav>|<p>|</p>|<li>|<ul>|</ul>|<pre>|</pre>|<table>|<tr>|<td>|</table>|"
    "<a href=/x>|<a href='/y>z'>|</a>|<b>|</b>|<br>|<svg>|<path/>|</svg>|<img src=i>|<a<div x>|"
    "<i <p >|<script>|</script>|<STYLE>|</style >|<title>|</title>|<textarea>|</textarea>|<select>|"
    "</select>|<option>|<!--|-->|<!x|<?|</|<|>|=|\"|'|=\"|= '|<a |<p |word|two  words|\n |&amp;|é|"
    "\x01|<div id=ROOT>|<p id=&#97;pp>|<meta id=app>|<app-root>|<frameset id=app>|<noscript>|"
    "<P Id=a b='<i>'>|<a b=\"></a>\"/>|<PATH d=a/>|<path d='/'>|<x-y\na>|</p a>|<xmp>|--!>|-"
)
PARTS = MARKUP.split("|")
HEADER_PARTS = (
    b"\r\n|\n|\r\n|\r\n\r\n|\r| |\t|:|: |A: b|a|200|\xe9|\xc3\xa9|\xc2\xa0|\x85|\x1c|WARC/1.0"
).split(b"|")


def pages(count=400):
    chance = random.Random(1)
    return ["".join(chance.choices(PARTS, k=chance.randrange(30))) for _ in range(count)]


def heads(start):
    chance = random.Random(2)
    return [start + b"".join(chance.choices(HEADER_PARTS, k=n % 16)) for n in range(600)]


def test_plain_tags_are_those_that_the_tokenizer_finds(monkeypatch):
    def read(page):
        return html_tags.parsable(page, flattened), seen.pop() if seen else None

    def tokenized(page):
        tags = [
            html_tags._read_tag(page[t.start() + 1 : t.end("attributes")] if t["name"] else "!")
            for t in html_tags.TOKEN.finditer(page)
            if t["name"] or t["unseen"]
        ]
        return None if (html_tags._OPENS, "xmp") in tags else tags

    seen = []
    monkeypatch.setattr(html_tags, "_is_small", lambda safe: False)
    monkeypatch.setattr(html_tags, "_is_affordable", lambda tags: seen.append(tags) or True)
    quick = list(map(read, pages()))
    assert [tags for _, tags in quick] == list(map(tokenized, pages()))
    monkeypatch.setattr(html_tags, "_PLAIN", re.compile(""))
    assert quick == list(map(read, pages()))


@pytest.mark.parametrize("attribute", [' a="b c"', "\na='b'", " a=b", " ab", '/a = "b"'])
def test_the_limit_on_attributes_holds_however_they_are_written(attribute):
    assert html_tags.parsable(f"<p{attribute * 199}>") is not None
    assert html_tags.parsable(f"<p{attribute * 200}>") is None


def test_a_page_that_passes_by_its_counts_would_pass_by_its_nesting(monkeypatch):
    monkeypatch.setattr(html_tags, "_MAX_DEPTH", 5)
    monkeypatch.setattr(html_tags, "_MAX_WORK", 200)
    chance = random.Random(3)
    parts = "<div> </div> <b> </b> <b> <i> <p> <br> <svg> <path/> <title></title> <td> </table>"
    some = ["".join(chance.choices(parts.split(), k=n % 12)) for n in range(600)] + pages()
    quick = [html_tags.parsable(page, flattened) for page in some]
    monkeypatch.setattr(html_tags, "_is_small", lambda safe: False)
    assert quick == [html_tags.parsable(page, flattened) for page in some]
    assert 0 < quick.count(None) < len(quick)


def test_a_page_in_remembered_pieces_has_the_lines_of_the_whole(monkeypatch):
    bodies = 2 * [body.html for page in pages() if (body := HTMLTree.parse(page).body)]
    in_pieces = list(map(html_blocks.block_lines, bodies))
    monkeypatch.setattr(html_blocks, "_runs_by_pieces", html_blocks._runs_of_whole)
    assert in_pieces == list(map(html_blocks.block_lines, bodies))


def test_usual_dates_and_digests_are_read_as_any_others(monkeypatch):
    def read():
        return list(map(times.time_of, dates)), list(map(digests.digest_of, sums))

    chance = random.Random(4)
    dates = [
        "{}-{:02}-{:02}T{:02}:{:02}:{:02}".format(
            chance.randrange(1890, 2110), *map(chance.randrange, (14, 33, 26, 62, 62))
        )
        + chance.choice(["Z", ".25Z", "+02:00", ""])
        for _ in range(400)
    ]
    raws = [bytes(20), hashlib.sha1(b"").digest(), *(chance.randbytes(20) for _ in range(50))]
    sums = [f"sha1:{base64.b32encode(raw).decode()}" for raw in raws]
    quick = read()
    monkeypatch.setattr(times, "_WARC_DATE", re.compile("(?!)"))
    monkeypatch.setattr(digests, "_BASE32_SHA1", re.compile("(?!)"))
    assert quick == read()


def test_a_page_sent_as_utf8_is_decoded_as_any_other(monkeypatch):
    chance = random.Random(5)
    parts = [b"<meta charset=gbk>", b"<meta charset=utf-16>", b"\xef\xbb\xbf", b"a", "é中".encode()]
    contents = [b"".join(chance.choices(parts, k=n % 6)) for n in range(100)]
    contents.append("中文".encode() * 20 + b"\xff")
    quick = [page_encoding.page_text(content, "text/html; charset=UTF-8") for content in contents]
    monkeypatch.setattr(page_encoding, "_says_utf8", lambda content_type: False)
    assert quick == [page_encoding.page_text(c, "text/html; charset=UTF-8") for c in contents]


def test_no_mount_point_is_missed_by_looking_at_the_markup_first():
    for tree in map(HTMLTree.parse, pages()):
        body = tree.body.html if tree.body else ""
        assert outline._has_mount_point(tree, body) == outline._has_mount_point(tree, "")


def test_a_page_that_comes_again_has_the_same_markup():
    twice = pages(100) * 2
    assert list(map(outline.read_markup, twice)) == list(map(outline._parsed, twice))


def test_a_memo_forgets_before_it_outgrows_its_limit(monkeypatch):
    monkeypatch.setattr(caches, "MAX_CHARACTERS", 10_000)
    lengths = caches.Memo(len)
    for length in range(1000):
        assert lengths["x" * length] == length
        assert sum(map(len, lengths)) <= 11_000


def test_headers_are_read_as_warcio_reads_them():
    for head in heads(b"HTTP/1.1 "):
        ours, theirs = io.BytesIO(head), io.BytesIO(head)
        found, expected = read_headers(ours), StatusAndHeadersParser([], False).parse(theirs)
        assert (found.fields, found.status) == (expected.headers, expected.get_statuscode())
        assert found.first("a") == expected.get_header("A", "")
        assert ours.tell() == theirs.tell()


@pytest.mark.parametrize("start", [b"", b"\r\n\r\nWARC/1.1\r\n"])
def test_a_records_headers_are_the_same_at_once_as_line_by_line(start):
    def outcome(read, head):
        file = warc._Source(iter([head + b"\r\n\r\nrest"]))
        try:
            headers = read(file, 1)
        except InputError as error:
            return str(error)
        return headers.fields, file.read(100)

    for head in heads(start):
        assert outcome(warc._next_headers, head) == outcome(warc._headers_by_line, head)
