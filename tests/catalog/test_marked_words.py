import pytest

from dedupsite.catalog.marked_words import marked_diff


def bracketed(*diff):
    return [
        "".join(f"[{text}]" if differs else text for text, differs in line.pieces)
        for line in marked_diff(diff).lines
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Pay £[10.50] by [3 May], please", "Pay £[10.90] by [4 June], please"),
        ("今天[有]货，价格[10]元", "今天[无]货，价格[12]元"),
        ("In stock", "In stock [no more]"),
    ],
)
def test_only_the_words_that_differ_are_marked(old, new):
    plain = (text.replace("[", "").replace("]", "") for text in (old, new))
    assert bracketed(*map("{} {}".format, "-+", plain)) == [old, new]


def test_lone_lines_are_unmarked_and_passwords_masked():
    assert bracketed("+ https://a:secret@a.test/", "- b", "…") == ["https://***@a.test/", "b", "…"]


def test_a_long_diff_is_whole_but_not_short():
    diff = marked_diff(["- a", "+ b"] * 100)
    assert (len(diff.lines), diff.is_short) == (200, False)
