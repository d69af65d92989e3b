import pytest

from dedupsite.readers import AmbiguousInput
from tests.readers.reading import A, B, C, read, responses, understood, urls


@pytest.mark.parametrize(
    "content",
    [
        f"1. {A}\n2. {B}\n3) {C}",
        f"See ({A}), **{B}** or '{C}'.",
        f"详见{A}，以及（{B}）和{C}。",
        f"| Name | Where |\n|---|---|\n| a | [x]({A}) |\n| b | [y]({B}) [z]({C}) |",
        f"[![logo]({A})]({B})\n\n[ref]: {C}\n# {C}/off",
        f"[url] - [code-200] - {A}\n[linkfinder] - [from: {C}/x.js] - {B}\n[href] - {C}",
        f"+ {A} (CODE:200|SIZE:1)\n+ {B} (CODE:403|SIZE:9)\n==> DIRECTORY: {C}",
        f"{A} - Home\n{B} - About us\n{C}",
        f"{A} | {A}\n{B} | Read {A} first\n{C} | 标题",
        f"{A} 20040612081530 text/html 200\n{B} 20040612081530 unk -\n{C} 20040612081531 unk -",
        f"{A}\n{B} {C}",
        f"{A}\n{B}\n" + "# filler\n" * 40_000 + f'"{C}"',
    ],
    ids=range(12),
)
def test_the_urls_are_found_without_what_stands_around_them(content):
    assert urls(content) == [A, B, C]


def test_brackets_and_stops_that_belong_to_a_url_stay():
    wanted = [f"{A}_(b)", f"{A}?f[0]=1", f"{A}/Inc.", f"{A}/it's"]
    assert urls("Read ({}), {}, [this]({}) and {}!".format(*wanted)) == wanted


def test_a_tools_line_gives_the_method_the_status_and_the_redirect():
    content = f"301      GET        9l  28w  322c {A} => {B}\n405 POST 1l 2w 3c {A}\nMSG 0.0 done"
    assert [found.detail.method for found in read(content)] == ["GET", "POST"]
    assert [(r.status, r.redirect) for r in responses(content)] == [(301, B), (405, "")]
    assert "1 line(s) had none" in understood(content).warnings[0]


def test_a_number_in_a_sentence_is_no_status():
    assert responses(f"404 pages such as {A} and\n200 others like {B}.\nAlso {C}") == [None] * 3


def test_a_title_becomes_the_response():
    assert [r.title for r in responses(f"{A}/ Home\n{B} About us")] == ["Home", "About us"]


def test_words_that_may_be_a_title_or_part_of_the_url_need_a_choice():
    content = f"{A} Home\n{B} About us"
    with pytest.raises(AmbiguousInput, match=r"--format text.*--format list"):
        urls(content)
    assert urls(content, format="text") == [A, B]
    assert urls(content, format="list") == content.splitlines()


def test_relative_links_count_once_there_is_a_base():
    content = f"- [a]({A})\n- [b](/b) [top](#top)"
    assert urls(content, base=A) == [A, "/b"]
