import pytest

from filters.outlines import FIELD, IMAGE, LINK, LINK_END, step_of, visible_text
from similarity.pages.classification.phrases import hint_in
from similarity.pages.content.addresses import resolved_outline
from similarity.pages.content.blocks import Block
from similarity.pages.content.layouts import Layout
from similarity.pages.visits import Visit

PARAGRAPH = f"{step_of('div')}0{step_of('p')}3"


def link(address, label):
    return f"{LINK}{address} {label}{LINK_END}"


def blocks_at(url, *texts):
    outline = "\t" + "".join(f"\n{PARAGRAPH}\t{text}" for text in texts)
    return resolved_outline(Visit(url, url, url_without_tracking=url), outline).blocks


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("As  it is ", "As  it is "),
        (f"See {link('/a', 'this')} too", "See this too"),
        (f"{link('/a', f'{IMAGE}/a.png')} Mug", "Mug"),
        (f"Name {FIELD}line", "Name"),
        (f"A\xa0b {link('', '')} c", "A b c"),
    ],
)
def test_addresses_and_fields_are_not_shown(text, shown):
    assert visible_text(text) == Block(PARAGRAPH, text).shown == shown


def test_a_block_is_weighed_in_bytes_with_and_without_its_links():
    block = Block(PARAGRAPH, f"Été {link('/a', 'one')} and {link('/b?c=1', 'two')}")
    assert (block.weight, block.weight_outside_links) == (17, 11)
    assert (block.links, block.is_link) == (("/a", "/b?c=1"), False)
    assert block.with_text(f"» {link('/a', 'Next page')}").is_link


def test_equal_blocks_are_one_member_of_a_set_whatever_was_asked_of_them():
    first, second = (Block(PARAGRAPH, "Read 12 times") for _ in range(2))
    assert first.wording == "Read # times"
    assert len({first, second, second.with_text("Read 13 times")}) == 2


def test_a_line_is_shared_as_far_as_its_addresses_mean_the_same():
    texts = link("https://www.a.example/x?utm_source=y", "Far"), link("next", "Near")
    first, neighbour, cousin = (
        blocks_at(f"https://a.example/{path}", *texts) for path in ("one/a", "one/b", "two/a")
    )
    assert [block.links for block in first] == [("/x",), ("/one/next",)]
    assert cousin[1].links == ("/two/next",)
    assert first[0] is cousin[0]
    assert first[1] is neighbour[1]
    assert blocks_at("https://b.example/", *texts)[0].links == ("https://www.a.example/x",)


def test_a_timing_is_known_by_its_words_with_any_number():
    layout = Layout(timings={"Made in #.", "# to draw"})
    texts = "Made in 0.03 s.", "12 ms to draw", "Made in 1999.", "Won in 9.58 s."
    assert [*map(layout.is_timing, texts)] == [True, True, False, False]


def test_pages_that_open_alike_get_hints_by_their_own_urls():
    assert hint_in("Access denied", "", "", "/report") == "wall"
    assert hint_in("Access denied", "", "", "/help/access-denied") == ""
