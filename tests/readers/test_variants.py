"""The same kinds of file, as different programs and people write them."""

import io
import json
import pprint
import time

import pytest

from dedupsite.readers import AmbiguousInput
from tests.readers.reading import A, B, C, read, urls

OTHER = "https://example.net/"
SITEMAP = f"<urlset>{''.join(f'<url><loc>{url}</loc></url>' for url in (A, B, C))}</urlset>"


def each(line):
    return "".join(line.replace("@", url) + "\n" for url in (A, B, C))


SAME_URLS = {
    "notes in a table": "Name,Link,Notes\n" + each(f'n,@,"Nice, see {OTHER} too"'),
    "notes without a header": each(f"n\t@\tNice, see {OTHER} too"),
    "notes of several lines": each(f'@,"a\nsee {OTHER}\nor {OTHER}x"'),
    "a short table's stray URL": f"Res,Notes\n{A},{OTHER}\n{B},\n{C},",
    "sentences with commas": each("Then, @ is good"),
    "a heading that names URLs": "Useful URLs\n" + each("- [a](@)"),
    "labels that are URLs": each(f"- [{OTHER}](@)"),
    "a Markdown table": "| Name | URL |\n|---|---|\n" + each("| a | [x](@) |"),
    "Markdown after a comment": "<!-- toc -->\n" + each("- [a](@)"),
    "bullets with stops": each("- @."),
    "Chinese without spaces": each("请访问@查看详情"),
    "Chinese after a number": f"100 个链接 {A} 和 {B}\n{C}。",
    "a wide space": f"{A}\u3000首页\n{B} - 关于\n{C} - 联系",
    "feroxbuster": f" Target Url │ {OTHER}\n"
    + each("200  GET  1l  2w  3c @")
    + f"MSG 0.000 listing: {OTHER}\n[####] - 2m 30/30 243/s {OTHER}",
    "gobuster": f"=====\n[+] Url: {OTHER}\n" + each(f"@ (Status: 301) [Size: 3] [--> {OTHER}]"),
    "dirsearch": f"# Dirsearch started as: dirsearch.py -u {OTHER}\n" + each("200   2KB  @"),
    "hakrawler": each(f"[{OTHER}] [href] @"),
    "no banner without findings": f"[+] {A}\n[+] {B}\nTarget: {C}",
    "an index's key": each("@ com,example)/a text/html"),
    "an index's length": each("@ 1021 text/html"),
    "bookmarks without a doctype": "<META>\n<TITLE>Bookmarks</TITLE>" + each('<A HREF="@">t</A>'),
    "Xdebug": "<br />\n<font><table><tr><th><span>( ! )</span> Notice: x</th></tr>" + SITEMAP,
    "a control character": "<rss>"
    + each("<item><title>\x0b</title><link>@</link></item>")
    + "</rss>",
    "an assignment": "urls = [\n" + each('"@",') + "]",
    "numbered tuples": repr(list(enumerate([A, B, C]))),
    "tuples of one": repr([(A,), (B,), (C,)]),
    "pprint": pprint.pformat([{"url": u, "t": "word " * 30, "n": float("nan")} for u in (A, B, C)]),
}
SAME_IN_JSON = {
    "a root with a URL": {"url": A, "children": [{"url": B, "children": [{"url": C}]}]},
    "a menu": [{"url": A, "items": [{"url": B, "items": [{"url": C}]}]}],
    "links beside folders": [{"links": [A], "children": [{"links": [B, C]}]}],
    "groups with a picture": [{"image": OTHER, "urls": [A, B, C]}],
    "groups with a page's name": [{"page": "Home", "links": [A, B, C]}],
    "pages with other things": [{"url": u, "items": [{"url": OTHER, "n": 1}]} for u in (A, B, C)],
}


@pytest.mark.parametrize("name", SAME_URLS)
def test_only_the_records_own_urls_are_read(name):
    assert urls(SAME_URLS[name]) == [A, B, C]


@pytest.mark.parametrize("name", SAME_IN_JSON)
def test_trees_and_groups_are_read_whole(name):
    assert urls(json.dumps(SAME_IN_JSON[name])) == [A, B, C]


def test_naming_the_column_still_opens_folders():
    tree = {"children": [{"url": A}, {"children": [{"url": B}]}]}
    assert urls(json.dumps(tree), column="url") == [A, B]


def test_a_records_pictures_do_not_stand_in_for_its_url():
    assert urls(json.dumps([{"path": "example.com/a", "images": [OTHER]}])) == ["example.com/a"]


def test_a_group_may_list_bare_hosts():
    assert urls(json.dumps([{"urls": ["example.com"]}, {"urls": [A]}])) == ["example.com", A]


def test_parquet_may_hold_groups_and_durations():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    file, took = io.BytesIO(), arrow.array([1, 2], arrow.duration("ns"))
    parquet.write_table(arrow.table({"took": took, "urls": [[A, B], [C]]}), file)
    assert urls(file.getvalue()) == [A, B, C]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("{}", [f"{A}/New York", f"{A}/New Jersey"]),
        ("{}", [f"{A}/Artist - Song", f"{A}/Artist - Other"]),
        ("{}", [f"{A}/Report 2020", f"{A}/Report 2021"]),
        ('"Doe, J",{}', [f"{A}/my file.pdf", f"{A}/my other.pdf"]),
        ("[href] - {}", [f"{A}/my file.pdf", f"{A}/my other.pdf"]),
        ("{} | Title", [f"{A}/Inc.", f"{A}?q=中，文"]),
        ("{} 20040612081530", [f"{A},1", f"{A},2"]),
    ],
)
def test_spaces_and_punctuation_that_belong_to_a_url_stay(line, wanted):
    assert urls("\n".join(map(line.format, wanted))) == wanted


def test_a_long_line_without_spaces_is_recognised_quickly():
    started = time.process_time()
    assert len(urls(f"[a]({A})" * 9000)) == 9000
    assert time.process_time() - started < 3


def test_markdowns_escapes_are_undone():
    assert urls(rf"- [a]({A}\_\(b\))") == [f"{A}_(b)"]


def test_a_title_may_follow_a_query():
    assert urls(f"{A}?v=k1 Home page\n{A}?v=k1 Start page") == [f"{A}?v=k1"] * 2


def test_a_cell_is_split_after_a_query_and_between_hosts():
    content = f'n,URL\n1,{A}?x=1;{B}\n2,"www.example.com, www.example.org"\n3,"{A}?u={B},{C}"'
    assert urls(content) == [f"{A}?x=1", B, "www.example.com", "www.example.org", f"{A}?u={B},{C}"]


def test_a_domain_that_many_pictures_share_needs_a_choice():
    with pytest.raises(AmbiguousInput, match="--column"):
        urls("Photo,Domain\n" + each("@.png,example.com"))


@pytest.mark.parametrize("line", ["/a (Status: 301) [--> @]", "[10:00:01] 301 - 9B - /a -> @"])
def test_a_scanners_path_is_the_record_and_not_its_redirect(line):
    assert urls(f"[+] Url: {OTHER}\n" + each(line), base=A) == ["/a"] * 3


@pytest.mark.parametrize(
    "start",
    [
        "web_1  | 192.0.2.1 - - [10/Oct/2023:13:55:36 +0000]",
        "Oct 10 13:55:36 h nginx[12]: 192.0.2.1 - - [10/Oct/2023:13:55:36 +0000]",
        "192.0.2.1 - - [2023-10-10T13:55:36+00:00]",
        "[10/Oct/2023 13:55:36]",
    ],
)
def test_a_log_is_known_whatever_stands_before_its_requests(start):
    content = "starting up\n" * 9 + each(f'{start} "GET /a HTTP/1.1" 200 5 "@" "x"')
    found = [(f.text, f.detail.columns["time"]) for f in read(content, base=A) if not f.rejection]
    assert found == [("/a", "2023-10-10 13:55:36")] * 3
