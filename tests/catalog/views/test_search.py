import html
import json
import re
from urllib.parse import quote

import pytest

from dedupsite.catalog.records import selection
from dedupsite.catalog.views import search
from dedupsite.jobs.models import CrawlQueue
from filters.rules import Rules
from tests.support.api import Caller, failure
from tests.support.pages import address, body, link, signed_in, submitted, words
from tests.support.review import settle
from tests.support.uploads import analyzed, imported, numbered

URLS = [
    "https://example.com/Blog/red-shoes?page=2",
    "https://www.example.com/shop/blog/?homepage=1",
    "https://notexample.com/index.php?u=example.com",
    f"https://cn.test/s?wd={quote('手机壳')}",
    f"https://cn.test/s?wd={quote('手机', encoding='gbk')}",
    "https://cn.test:8443/100%25_off",
    "https://cn.test/titled",
]


@pytest.fixture
def pk(db):
    imported([*URLS, f"{URLS[1]}&utm_source=spring#reviews"], rules=Rules(frozenset(["trackers"])))
    row = {"url": URLS[6], "status": 200, "title": 'Blue SHOES "新手机"'}
    return analyzed([json.dumps(row)], name="crawl.jsonl").collection_id


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("example.com", [0, 1]),
        ("WWW.example.com", [0, 1]),
        ("/blog/", [0]),
        ("example.com/shop", [1]),
        ("https://example.com/blog/red*", [0]),
        ("cn.test:8443", [5]),
        ("?page", [0]),
        ("wd=", [3, 4]),
        ("shoes", [0, 6]),
        ("shoes cn.test", [6]),
        ("手机", [3, 4, 6]),
        ('"新手机"', [6]),
        ("index.php", [2]),
        ("25_", [5]),
        ("*.PHP", [2]),
        ("*.ph", []),
        ("*shoes*", [0, 6]),
        ("red*shoes", [0]),
        ("/*/blog/*", [1]),
        ("/shop/*/none", []),
        ("*.example.com", [0, 1]),
        ("https://example.com/*shoes", [0]),
        ("*?wd=*壳", [3]),
        ("*[a-z]", []),
        ("spring", [1]),
        ("?utm_source", [1]),
        ("example.com/shop/*#Reviews", [1]),
        ("cn.test spring", []),
        ("_%", []),
        ("'; DROP", []),
    ],
)
def test_the_site_the_api_and_an_export_find_the_same(admin_client, admin_user, pk, text, found):
    wanted = [URLS[n] for n in found]
    page = admin_client.post(address("collection_find", pk), {"q": text}, follow=True)
    assert [entry.text for entry, *_ in page.context["rows"]] == wanted
    assert ("Nothing matches" in words(page)) == (not found)
    assert f"Matching URLs: {len(found)} " in words(page)
    assert "not in this collection" not in words(page)
    listed = Caller(admin_user).everything("/collections/c/urls", q=text, limit=1)
    assert [row["url"] for row in listed] == wanted
    form = {"what": "kept", "format": "text", "q": text}
    export = admin_client.post(address("collection_exports", pk), form, follow=True)
    assert body(export).split() == wanted if found else "matches nothing" in words(export)


def test_a_password_never_reaches_the_address_bar(admin_client, pk):
    for text in ("https://ann:secret@example.com/none", "ann:secret@example.com/none"):
        assert "secret" not in admin_client.post(address("collection_find", pk), {"q": text}).url


def test_a_search_that_stopped_says_so_and_goes_on(admin_client, admin_user, monkeypatch):
    monkeypatch.setattr(search, "FIRST_SECONDS", 0)
    monkeypatch.setattr("dedupsite.api.routes.records.SEARCH_SECONDS", 0)
    monkeypatch.setattr(selection, "_LEAST_WINDOW", 10)
    pk, api = analyzed(numbered(100)).collection_id, Caller(admin_user)
    page = words(admin_client.get(address("collection_urls", pk), {"q": "page/99"}))
    assert "Still looking: 10% searched" in page
    assert "Nothing matches" not in page
    first = api.get("/collections/c/urls", q="page/99").json()
    assert (first["results"], "not finished" in first["warning"]) == ([], True)
    assert [row["id"] for row in api.everything("/collections/c/urls", q="page/99")] == [100]


def test_a_narrowed_list_pages_by_links_that_keep_its_scope(admin_client, monkeypatch):
    monkeypatch.setattr(search, "FIRST_SECONDS", 60)
    pk, found = imported(numbered(500)).collection_id, []
    following = (
        address("collection_urls", pk) + "?domain=h1.example.com&domain=h2.example.com&exclude=*0"
    )
    while following:
        page = admin_client.get(following)
        found += [entry.text for entry, *_ in page.context["rows"]]
        following = link(page, "next")
    assert found == [url for url in numbered(500) if url[9] in "12" and url[-1] != "0"]


def test_a_bad_scope_is_named_on_the_site_and_in_the_api(admin_client, admin_user, pk):
    page = admin_client.get(address("collection_urls", pk), {"match": "<b>["})
    assert (page.status_code, "not closed" in words(page), "<b>[" in page.text) == (
        400,
        True,
        False,
    )
    api = Caller(admin_user)
    for answer in (
        api.get("/collections/c/urls", status="ok"),
        api.post("/collections/c/exports", {"status": ["ok"]}),
    ):
        assert failure(answer) == (422, "'ok' is not a status, such as 200, 3xx or 400-499")


def test_the_api_narrows_duplicates_uploads_and_exports(admin_user, pk, transactional_db):
    api = Caller(admin_user)
    (duplicate,) = api.everything("/collections/c/duplicates", status="200")
    assert duplicate["url"] == URLS[6]
    empty = api.get("/collections/c/urls", status="200", upload=duplicate["upload"]).json()
    assert empty == {"results": [], "next": None, "warning": "the scope matches nothing"}
    for domain, wanted in (("example.com", URLS[:2]), ("none.test", [])):
        number = api.post("/collections/c/exports", {"domain": [domain]}).json()["id"]
        settle()
        assert api.get(f"/exports/{number}").json()["note"] == "The scope matches nothing." * (
            not wanted
        )
        assert body(api.get(f"/exports/{number}/file")).split() == wanted


def test_a_relative_url_is_found_by_its_base(admin_client):
    pk = imported(["a", "/b"], base="https://example.com/shop/").collection_id
    page = admin_client.get(address("collection_urls", pk), {"q": "/shop/"})
    assert [entry.text for entry, *_ in page.context["rows"]] == ["a"]


def test_the_duplicate_that_holds_a_word_is_shown(admin_client, pk):
    page = words(admin_client.get(address("collection_urls", pk), {"q": "spring"}))
    assert f"{URLS[1]} Found in its duplicate {URLS[1]}&utm_source=spring#reviews" in page
    assert "Found in" not in words(admin_client.get(address("collection_urls", pk), {"q": "shop"}))


def test_a_word_in_one_of_many_duplicates_finds_them_all_in_an_export(admin_client):
    urls = [f"https://example.com/{name}#n{n}" for n in range(300) for name in "ab"]
    pk = imported([*urls, "https://example.com/a#last"]).collection_id
    form = {"what": "duplicates", "format": "text", "q": "last"}
    lines = body(admin_client.post(address("collection_exports", pk), form)).split()
    assert lines == [*urls[2::2], "https://example.com/a#last"]


@pytest.mark.parametrize("role", ["Viewer", "Reviewer", "Operator"])
def test_a_narrowed_page_counts_and_downloads_only_what_it_lists(client, role):
    CrawlQueue.objects.create(name="q", url="disk:///nowhere")
    rows = ["https://a.example/x/1,200", "https://a.example/x/2,404", "https://a.example/y,200"]
    pk = analyzed(["url,status", *rows]).collection_id
    page = signed_in(client, role).get(
        address("collection_urls", pk), {"domain": "a.example", "q": "/x/"}
    )
    assert "Matching URLs: 2 The clean list leaves out 1 of them." in words(page)
    assert "3 URLs" not in words(page)
    assert address("collection_download", pk) not in page.text
    assert address("collection_send", pk) not in page.text
    assert 'id="progress"' not in page.text
    for what, count in (("kept", 1), ("distinct", 2)):
        lines = body(submitted(client, page, "matches", what=what)).split()
        assert lines == [row.partition(",")[0] for row in rows[:count]]


@pytest.mark.parametrize(("most", "said"), [(1000, "URLs: 120 "), (70, "URLs: at least 70 ")])
def test_the_count_goes_on_beyond_the_page(admin_client, monkeypatch, most, said):
    monkeypatch.setattr(search, "FIRST_SECONDS", 0)
    monkeypatch.setattr(search, "LATER_SECONDS", 0)
    monkeypatch.setattr(search, "MAX_COUNTED", most)
    monkeypatch.setattr(selection, "_LEAST_WINDOW", 10)
    listed = address("collection_urls", imported(numbered(120)).collection_id)
    for query in ("?q=page", "?q=page&after=100"):
        page = admin_client.get(listed + query)
        assert "Matching URLs: at least" in words(page)
        while more := re.search(r'id="matches"[^>]* data-live="([^"]*)"', page.text):
            page = admin_client.get(listed + html.unescape(more[1]))
        assert said in words(page)


@pytest.mark.parametrize("format_name", ["nginx", "none"])
def test_a_refused_export_leads_back_to_its_scope(admin_client, pk, format_name):
    form = {"what": "kept", "format": format_name, "domain": "example.com", "q": "shop"}
    page = admin_client.post(address("collection_exports", pk), form, follow=True)
    assert [message.level_tag for message in page.context["messages"]] == ["error"]
    assert [entry.text for entry, *_ in page.context["rows"]] == [URLS[1]]
