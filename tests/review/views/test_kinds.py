"""Kinds of page, the purpose `content` and probable copies, on the site and in the API."""

import json

import pytest
from django.urls import reverse

from benchmarks.inputs.warcs import SITE
from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.exports import NotReady, export_pieces, table_of
from dedupsite.review.settings import change_settings
from similarity.pages.evidence import PROBABLE_COPY
from tests.support.api import Caller
from tests.support.crawls import PROSE, rows
from tests.support.pages import address, body, words
from tests.support.review import settle
from tests.support.small_sites import SmallSite, article
from tests.support.uploads import analyze, analyzed, current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")

HISTORY = '<meta name="robots" content="noindex"><p>Changed on Monday, and again on Friday.</p>'
CRAWL = (
    rows(
        ("/a", {"html": PROSE}),
        ("/a?utm_source=x", {"html": PROSE}),
        ("/a/history", {"html": HISTORY}),
        ("/a/history?utm_source=x", {"html": HISTORY}),
        ("/style.css", {"type": "text/css"}),
        ("/gone", {"status": 404}),
    )
    + json.dumps({"url": f"{SITE}/unfetched"}).encode()
)


def stored(purpose="pages"):
    get_or_create_collection("c", purpose=purpose)
    return analyzed(CRAWL).collection_id


def dropped_tab(client, **query):
    return client.get(reverse("admin:review_cluster_dropped", args=[current().pk]), query)


def paths(entries):
    return [entry.text.removeprefix(SITE) for entry in entries]


def kept_paths():
    return [url.removeprefix(SITE) for url in kept(current())]


def test_the_lists_show_kinds_and_are_narrowed_by_them(admin_client):
    page = address("collection_urls", pk := stored())

    def narrowed(**query):
        return paths(entry for entry, *_ in admin_client.get(page, query).context["rows"])

    assert "/style.css Resource 1" in words(admin_client.get(page))
    assert narrowed(kind="content") == ["/a", "/a?utm_source=x"]
    assert narrowed(kind="view", q="?utm_source") == ["/a/history?utm_source=x"]
    assert narrowed(kind="resource", domain="example.org") == ["/style.css"]
    assert narrowed(kind="form") == narrowed(kind="view", domain="other.test") == []
    assert admin_client.get(page, {"kind": "poem"}).status_code == 400
    found = admin_client.post(address("collection_find", pk), {"kind": "view", "q": "history"})
    assert found.url == f"{page}?kind=view&q=history"
    asked = {"what": "kept", "format": "text", "kind": "view"}
    export = admin_client.post(address("collection_exports", pk), asked)
    assert body(export) == f"{SITE}/a/history\n"
    assert paths(dropped_tab(admin_client, kind="content").context["entries"]) == [
        "/a?utm_source=x"
    ]
    hosts = words(admin_client.get(address("collection_hosts", pk)))
    assert "Pages by kind: Content 1 View 1 Resource 1 Missing 1" in hosts


def test_the_api_gives_kinds_and_takes_the_purpose(admin_user):
    api = Caller(admin_user)
    assert api.post("/collections", {"name": "c", "purpose": "content"}).status_code == 201
    analyzed(CRAWL)
    urls = api.everything("/collections/c/urls")
    assert [(url["kind"], url["reason"], url["stand_in"]) for url in urls[3:]] == [
        ("view", "view", None),
        ("resource", "resource", None),
        ("missing", "missing", None),
        (None, None, None),
    ]
    (found,) = api.get("/collections/c/urls?kind=resource").json()["results"]
    assert found["url"] == f"{SITE}/style.css"
    assert api.get("/collections/c/urls?kind=poem").status_code == 422
    advice = api.get("/collections/c/advice").json()
    assert (advice["kinds"], advice["doubts"]) == ({"content": 1}, {"no response": 1})
    assert (advice["drops"]["view"], advice["probable_copies"]) == (2, None)


def test_what_is_not_content_says_why_and_can_be_kept(admin_client):
    pk = stored("content")
    assert kept_paths() == ["/a", "/unfetched"]
    why = "Not content: another view of a page, such as its history"
    assert f"2 {why}" in words(dropped_tab(admin_client))
    assert f"Excluded {why}" in words(admin_client.get(address("collection_record", pk, 3)))
    admin_client.post(reverse("admin:review_cluster_keep", args=[pk, 3]))
    settle()
    assert kept_paths() == ["/a", "/a/history", "/unfetched"]
    assert "Those kept, by kind Content 1 View 1" in words(dropped_tab(admin_client))


@pytest.mark.parametrize("purpose", ["pages", "content"])
def test_the_content_pages_are_the_list_of_that_purpose_and_change_nothing(admin_client, purpose):
    def content_paths():
        asked = {"what": "content", "format": "text"}
        return body(admin_client.post(address("collection_exports", pk), asked)).replace(SITE, "")

    pk = stored(purpose)
    offered = "Download the content pages" in words(admin_client.get(current().get_absolute_url()))
    assert offered == (purpose == "pages")
    assert content_paths().split() == ["/a", "/unfetched"]
    admin_client.post(reverse("admin:review_cluster_keep", args=[pk, 6]))
    settle()
    assert content_paths().split() == ["/a", "/gone", "/unfetched"]
    assert current().purpose == purpose


def test_a_list_of_endpoints_is_not_passed_off_as_the_content_pages(admin_client):
    asked = {"what": "content", "format": "text"}
    page = admin_client.post(address("collection_exports", stored("endpoints")), asked, follow=True)
    assert "This collection keeps endpoints" in words(page)


def test_the_redirect_map_is_the_same_for_content_as_for_pages():
    def redirects():
        return list(table_of(current(), None, "redirects").objects())

    stored()
    analyzed(rows(("/a/history/", {"html": HISTORY})))
    for_pages = redirects()
    change_settings(current(), purpose="content")
    analyze()
    assert redirects() == for_pages
    assert "/a/history" in json.dumps(for_pages)


def test_any_export_of_one_kind_waits_for_the_analysis():
    imported(CRAWL)
    with pytest.raises(NotReady):
        export_pieces(table_of(current(), None, "distinct", {"kind": "view"}), "text")


def test_probable_copies_are_counted_apart_with_their_pattern(
    admin_client, admin_user, monkeypatch
):
    site = SmallSite(names=[])
    for path, copy in {"/a": "?tab=x", "/item/1": "?via=x", "/item/2": "?via=x"}.items():
        site.add(path, article(path), path).add(path + copy, f"{article(path)}<p>Hello.</p>", path)
    analyzed(site.warc)
    pattern = "gazette.example.org/item/#?via="
    settle()
    advice = Caller(admin_user).get("/collections/c/advice").json()
    assert advice["probable_copies"] == {"urls": 3, "pattern": pattern, "urls_with_pattern": 2}
    assert PROBABLE_COPY not in advice["doubts"]
    said = "3 of those kept are probably copies, which could not be proved."
    assert f"{said} The pattern with the most has 2: {pattern}" in words(dropped_tab(admin_client))
    assert said in words(admin_client.get(current().get_absolute_url()))
    monkeypatch.setattr("dedupsite.review.templatetags.review.MAX_COUNTED_COPIES", 2)
    assert "At least 2 of those kept" in words(admin_client.get(current().get_absolute_url()))
