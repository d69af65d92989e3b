import time

import pytest

from dedupsite.readers.detect.page_encoding import page_text
from dedupsite.readers.fields.html_tags import parsable
from dedupsite.readers.fields.html_text import main_text

ARTICLE = "The harbour was dredged in the spring, and the ferries came back in June."
CHINESE = "今天上午，市政府召开新闻发布会，介绍了今年的工作情况。"
MENU = '<nav><ul><li><a href="/">Home</a><li><a href="/news">News</a></ul></nav>'
N = 100_000


def test_the_main_text_has_a_line_for_each_paragraph_and_no_menu():
    page = f"<title>Site</title>{MENU}<main><h1>Ferries</h1><p>{ARTICLE}<p>A <b>new</b>\n pier"
    assert main_text(page) == f"Ferries\n{ARTICLE}\nA new pier"


def test_a_page_with_hardly_any_main_text_gives_all_that_is_visible():
    assert main_text(f"{MENU}<style>p {{}}</style><p>Gone<!-- why -->") == "Home\nNews\nGone"


@pytest.mark.parametrize(
    "part",
    [
        "<p>a",
        "<li>a",
        "<tr><td>a<td><div>b</td>",
        "<a href=x>a",
        '<svg><title/><path d="M0"/></svg>',
    ],
)
def test_end_tags_that_pages_leave_out_do_not_count_as_nesting(part):
    assert parsable("<table>" + part * 2000) is not None


HOSTILE = {
    "depth": "<div>" * N,
    "lists": "<ul><li>" * N,
    "ignored end tags": "<span><div></span>" * N,
    "end tags in comments": "<div><!-- </div> -->" * N,
    "end tags in attributes": '<div title="></div>">' * N,
    "nesting in a drawing's style": "<svg><style>" + "<div>" * N + "</style></svg>",
    "attributes": "<p " + " ".join(f"a{n}" for n in range(N)) + ">",
    "one long attribute": '<p class="' + "a-" * 10 * N + '">',
    "bodies": "".join(f"<body a{n}>" for n in range(N)),
    "names": "".join(f"<t{n}></t{n}>" for n in range(N)),
    "options": "<select>" + "<option>a" * N + "</select>",
    "unclosed formatting": "<p>" + "".join(f"<b id={n}>" for n in range(200)) + "<p>a" * N,
    "deep and wide": "<div>" * 300 + "<p>a <a>b</a></p>" * N,
    "brackets": "< " * N,
    "a long number": "<div>" * 999 + "&#" + "9" * N + ";",
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_page_gives_its_text_quickly(kind):
    started = time.process_time()
    assert main_text(f"{HOSTILE[kind]}<p>{ARTICLE}").endswith(ARTICLE)
    assert time.process_time() - started < 3


@pytest.mark.parametrize("opening", ["<a ", '<a b="', "<!--", "<script>", "<script ", "<"])
def test_what_is_never_closed_is_not_read_again_and_again(opening):
    started = time.process_time()
    assert main_text(f"<p>{ARTICLE}<p>{opening * N}").startswith(ARTICLE)
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("text", "encoding", "header"),
    [
        (CHINESE + "镕", "gbk", "text/html; charset=GB2312"),
        ('<meta charset="gbk">镕', "gbk", ""),
        ('<meta content="text/html; charset=koi8-r">да', "koi8_r", "text/html; charset=latin1"),
        ('<!-- <meta charset="gbk"> --><meta charset=shift_jis>日本', "cp932", ""),
        (CHINESE, "utf-8-sig", "text/html; charset=gbk"),
        (CHINESE, "utf-16", ""),
        (CHINESE, "utf-8", "text/html; charset=gbk"),
        (CHINESE, "gbk", "text/html; charset=utf-8"),
        (CHINESE * 300, "gbk", "text/html; charset=klingon"),
        ("今天上午，市政府召開記者會，說明今年的工作。", "big5", ""),
        ("“Café”", "cp1252", "text/html; charset=iso-8859-1"),
        ("Café", "utf-8", "text/html; charset=iso-8859-1"),
        ('<meta charset="utf-16">Café', "utf-8", ""),
        ("Сегодня утром городские власти рассказали о работе за этот год.", "cp1251", ""),
    ],
)
def test_the_charset_is_the_declared_one_unless_the_bytes_say_otherwise(text, encoding, header):
    assert page_text(text.encode(encoding), header) == text


def test_a_stray_byte_costs_only_itself():
    assert page_text(CHINESE.encode() + b"\xff") == CHINESE + "\udcff"
