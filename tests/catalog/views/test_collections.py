import pytest

from dedupsite.catalog.models import Collection, Record, host_key
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.pages import address, body, link, words
from tests.support.uploads import analyzed, imported, numbered


def test_the_most_repeated_come_first_across_pages(admin_client):
    urls = numbered(120)
    collection = imported([url for n, url in enumerate(urls) for _ in range(1 + n % 4)]).collection
    shown, page = [], address("collection_repeated", collection.pk)
    while page:
        response = admin_client.get(page)
        shown += [(entry.duplicates, entry.text) for entry in response.context["entries"]]
        page = link(response, "next")
    assert [count for count, _ in shown] == [3] * 30 + [2] * 30 + [1] * 30
    assert set(shown) == {(n % 4, url) for n, url in enumerate(urls) if n % 4}


def test_hosts_lead_to_their_urls(admin_client):
    urls = ["https://a.example/", "https://b.example/1", "https://b.example/2"]
    pk = imported([*urls, urls[0]]).collection_id
    assert "b.example 2 0 Not judged a.example 1 1" in words(
        admin_client.get(address("collection_hosts", pk))
    )
    response = admin_client.get(address("collection_host", pk, host_key("b.example")))
    assert [entry.text for entry in response.context["entries"]] == urls[1:]


@pytest.mark.parametrize("cursor", ["x", "1.2.3", "9" * 19, "-" + "9" * 19, "９", "\0"], ids=ascii)
def test_a_bad_cursor_gives_the_first_page(admin_client, cursor):
    collection = imported(numbered(2)).collection
    for name in ("after", "before"):
        assert (
            len(admin_client.get(collection.get_absolute_url(), {name: cursor}).context["entries"])
            == 2
        )


def test_a_page_takes_the_same_queries_whatever_it_shows(
    admin_client, django_assert_max_num_queries
):
    for start in range(0, 50, 10):
        collection = imported(numbered(10, start) * 2).collection
    with django_assert_max_num_queries(26):
        admin_client.get(collection.get_absolute_url())


def test_the_clean_list_spans_the_uploads(admin_client):
    imported(numbered(3))
    pk = analyzed(numbered(5)).collection_id
    assert body(admin_client.get(address("collection_download", pk))).splitlines() == numbered(5)


def test_deleting_asks_first_and_then_leaves_the_rows_to_a_job(admin_client):
    collection = imported(numbered(3)).collection
    assert "3 records" in words(admin_client.get(address("collection_delete", collection.pk)))
    page = admin_client.post(address("collection_delete", collection.pk), follow=True)
    assert "c Being deleted" in words(page)
    assert admin_client.get(collection.get_absolute_url()).status_code == 404
    assert Record.objects.count() == 3
    work_until_idle()
    assert not Collection.objects.exists()


def test_a_collection_can_be_added_and_renamed_but_not_onto_another(admin_client):
    imported(numbered(1), "taken")
    admin_client.post(address("collection_add"), {"name": "old"})
    rename = address("collection_change", Collection.objects.named("old").get().pk)
    assert "exists already" in words(admin_client.post(rename, {"name": "taken"}))
    admin_client.post(rename, {"name": "new"})
    assert imported(numbered(1), "new").new == 1
    assert sorted(Collection.objects.values_list("name", flat=True)) == ["new", "taken"]
