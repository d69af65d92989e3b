import pytest

from tests.support.small_sites import NAMES, SmallSite, paragraphs

HELP = "<p>Press a revision to see the lines that it edited, or merge it with the current one.</p>"


def kinds_under_each_page(main_of, title="About {}", ending="more", names=NAMES):
    site = SmallSite()
    for name in names:
        site.add(f"/trees/{name}/{ending}", main_of(name), title.format(name.title()))
    return set(site.kinds().values())


def source(name):
    return f"<pre>{paragraphs(name).replace('<p>', '** ').replace('</p>', ' **')}</pre>"


@pytest.mark.parametrize("main_of", [source, lambda name: f"<h2>{name}</h2>{HELP}"])
def test_a_page_under_each_that_repeats_it_or_only_instructs_is_a_view(main_of):
    assert kinds_under_each_page(main_of) == {"view"}


@pytest.mark.parametrize(
    "main_of",
    [
        lambda name: paragraphs(f"history of {name}").replace("a", "u"),
        lambda name: f"{HELP}<p>It grows {ord(name[0])} feet high.</p>",
        lambda name: f'{HELP}<img src="/{name}.png">',
        lambda name: f"<h1>Blue {name}</h1>{paragraphs(name)}",
    ],
    ids=["text", "number", "picture", "variant"],
)
def test_one_with_anything_of_its_own_is_content(main_of):
    assert kinds_under_each_page(main_of, "Blue {}", "blue") == {"content"}


def test_it_takes_many_such_pages_that_name_the_one_above():
    assert kinds_under_each_page(source, names=NAMES[:3]) == {"content"}
    assert kinds_under_each_page(source, title="Notes") == {"content"}
