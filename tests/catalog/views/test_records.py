import pytest

from tests.support.pages import address, words
from tests.support.uploads import imported


@pytest.fixture
def pk():
    imported(["https://example.com/a?x=1&y=2"], name="monday.txt")
    later = ["https://example.com/b", "https://EXAMPLE.com/a?y=2&x=1"]
    return imported(later, name="tuesday.txt").collection_id


def test_a_duplicate_says_what_it_repeats_and_why(admin_client, pk):
    page = words(admin_client.get(address("collection_record", pk, 3)))
    assert "Repeats https://example.com/a?x=1&y=2 monday.txt line 1" in page
    assert "Why host case, parameter order" in page


@pytest.mark.parametrize(
    ("pasted", "shown"),
    [
        (" HTTPS://example.com:443/%61?y=2&x=1#top ", "Seen 2 times"),
        ("Example.com", "Matching URLs: 2"),
        ("https://example.com/other", "is not in this collection"),
        ("javascript:alert(1)", "is not a URL: the scheme is not"),
    ],
)
def test_any_spelling_finds_the_url(admin_client, pk, pasted, shown):
    response = admin_client.post(address("collection_find", pk), {"q": pasted}, follow=True)
    assert shown in words(response)


def test_a_urls_page_lists_every_sighting(admin_client, pk):
    sightings = admin_client.get(address("collection_record", pk, 1)).context["sightings"]
    assert [entry.sighting[:2] for entry in sightings] == [("monday.txt", 1), ("tuesday.txt", 2)]


@pytest.mark.parametrize("place", [0, 4, 2**63 - 1, 2**63])
def test_a_missing_record_is_not_found(admin_client, pk, place):
    assert admin_client.get(address("collection_record", pk, place)).status_code == 404


def test_a_forgotten_url_says_so_and_is_no_longer_found(admin_client, pk):
    page = admin_client.post(address("collection_forget", pk, 3), follow=True)
    assert "This URL was forgotten" in words(page)
    assert len(page.context["sightings"]) == 2
    found = admin_client.post(
        address("collection_find", pk), {"q": "example.com/a?x=1&y=2"}, follow=True
    )
    assert "is not in this collection" in words(found)
