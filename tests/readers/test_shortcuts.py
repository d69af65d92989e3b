"""Each shortcut in reading pages gives what the plain way does."""

import io
import random
import re

import pytest
from resiliparse.parse.html import HTMLTree
from warcio.statusandheaders import StatusAndHeadersParser

from dedupsite.readers import InputError
from dedupsite.readers.fields import html_blocks, html_tags, outline
from dedupsite.readers.fields.form_fields import flattened
from dedupsite.readers.fields.headers import read_headers
from dedupsite.readers.formats import warc
from filters import caches

MARKUP = (
    "<div>|</div>|<div class=nav>|<p>|</p>|<li>|<ul>|</ul>|<pre>|</pre>|<table>|<tr>|<td>|</table>|"
    "<a href=/x>|<a href='/y>z'>|</a>|<b>|</b>|<br>|<svg>|<path/>|</svg>|<img src=i>|<a<div x>|"
    "<i <p >|<script>|</script>|<STYLE>|</style >|<title>|</title>|<textarea>|</textarea>|<select>|"
    "</select>|<option>|<!--|-->|<!x|<?|</|<|>|=|\"|'|=\"|= '|<a |<p |word|two  words|\n |&amp;|é|"
    "\x01|<div id=ROOT>|<p id=&#97;pp>|<meta id=app>|<app-root>|<frameset id=app>|<noscript>"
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
        return html_tags.parsable(page, flattened), seen.pop()

    seen = []
    monkeypatch.setattr(html_tags, "_is_affordable", lambda names: seen.append(names) or True)
    quick = list(map(read, pages()))
    monkeypatch.setattr(html_tags, "_places_for_tokens", lambda page: range(len(page)))
    assert quick == list(map(read, pages()))


def test_a_page_that_passes_by_its_counts_would_pass_by_its_nesting(monkeypatch):
    monkeypatch.setattr(html_tags, "_MAX_DEPTH", 5)
    monkeypatch.setattr(html_tags, "_MAX_WORK", 300)
    chance = random.Random(3)
    names = ["div", "/div", "b", "/b", "i", "p", "br", "svg", "path/", "!", "td", "/table"]
    lists = [chance.choices(names, k=n % 20) for n in range(600)]
    verdicts = list(map(html_tags._is_affordable, lists))
    assert verdicts == list(map(html_tags._nests_affordably, lists))
    assert set(verdicts) == {True, False}


def test_a_page_in_remembered_pieces_has_the_lines_of_the_whole(monkeypatch):
    bodies = [body.html for page in pages() if (body := HTMLTree.parse(page).body)]
    in_pieces = list(map(html_blocks.block_lines, bodies))
    monkeypatch.setattr(html_blocks, "_CUT", re.compile("(?!)"))
    assert in_pieces == list(map(html_blocks.block_lines, bodies))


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
