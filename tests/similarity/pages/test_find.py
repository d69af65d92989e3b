"""Evidence other than content: digests, redirects, canonicals, and the URLs' own forms."""

import pytest

from benchmarks.inputs.warcs import SITE
from similarity.pages import evidence
from tests.support.crawls import advice_on, gone, rows

MD5 = {"hash": "ab" * 16}


def to(path, status=301):
    return {"status": status, "redirect": path}


def declaring(path, title="Mug", **more):
    return {"canonical": SITE + path, "title": title, **more}


@pytest.mark.parametrize(
    ("crawl", "expected"),
    [
        ([("/copy", MD5), ("/a", MD5)], {"/copy": "/a"}),
        ([("/b", {"hash": "md5:" + "ab" * 20}), ("/a", {"hash": "md5:" + "ab" * 20})], {}),
        ([(path, {"hash": "d41d8cd98f00b204e9800998ecf8427e"}) for path in ("/a", "/b")], {}),
        ([(path, {"hash": "unknown"}) for path in ("/a", "/b")], {}),
        ([(path, MD5 | {"words": 2}) for path in ("/a", "/b")], {}),
        ([(path, MD5) for path in ("/a", "/b", "/c")], {}),
        ([(path, MD5 | {"status": None}) for path in ("/a", "/b")], {}),
        ([("/x/1", to("2", 302)), ("/x/2", to("../a")), ("/a", {})], {"/x/1": "/a", "/x/2": "/a"}),
        ([("/a", to("/b")), ("/b", to("/a"))], {}),
        ([("/a", to("/b")), ("/b", {"status": 500})], {}),
        ([("/a", to("/b"))], {}),
        ([("/a", to("http://["))], {}),
        ([*((f"/my/{name}", to("/door", 302)) for name in "abc"), ("/door", {})], {}),
        ([("/my", to("/login", 302)), ("/login", {})], {}),
        ([("/a", {"status": 404}), ("/b", {"status": 410})], {"/a": None, "/b": None}),
        ([("/a", {"status": 404}), ("/a", {})], {}),
        ([("/a", {"time": "2026-02-01"}), ("/a", {"status": 404, "time": "2026-01-01"})], {}),
        ([("/a", {}), ("/a?gclid=1", {"status": 503}), ("/a?gclid=2", {"status": 429})], {}),
        ([("/a?gclid=1", {}), ("/a", {})], {"/a?gclid=1": "/a"}),
        ([("/a?gclid=1", {"title": "One"}), ("/a", {"title": "Two"})], {}),
        ([("/a?print=1", {"title": "One"}), ("/a", {"title": "One"})], {"/a?print=1": "/a"}),
        ([("/b", declaring("/long")), ("/long", {"title": "Mug"})], {"/b": "/long"}),
        ([("/b", declaring("/", "Its own")), ("/", {"title": "Home"})], {}),
        ([("/b", {"canonical": "a", "title": "Mug"}), ("/a", {"title": "Mug"})], {"/b": "/a"}),
        ([("/b", declaring("/a", words=90)), ("/a", {"title": "Mug", "words": 70})], {}),
        ([("/news?page=2", declaring("/news")), ("/news", {"title": "Mug"})], {}),
        ([("/news/page/2/", declaring("/news/")), ("/news/", {"title": "Mug"})], {}),
        ([(path, declaring("/m")) for path in ("/m", "/m?c=red", "/m?c=blue")], {}),
    ],
)
def test_only_what_the_evidence_shows_goes(crawl, expected):
    assert gone(rows(*crawl)) == expected


def test_a_parameter_is_idle_only_in_the_section_that_shows_it():
    def pair(path, number, tab, equal):
        own = {"title": path, "hash": f"{number + 1:032x}"}
        return [
            (path, own),
            (f"{path}?tab={tab}", own | ({} if equal else {"hash": f"{number + 99:032x}"})),
        ]

    docs = [row for n in range(4) for row in pair(f"/docs/{n}", n, "abcd"[n], n < 3)]
    crawl = rows(*docs, *pair("/shop/mug", 9, "a", False), *pair("/", 8, "a", False))
    varying = rows(
        *((f"/z{end}", {"hash": f"{n + 500:032x}"}) for n, end in enumerate(["", "?gclid=1"]))
    )
    found = advice_on(crawl + varying)
    assert found["/docs/3?tab=d"] == ("/docs/3", evidence.IDLE)
    assert found["/shop/mug?tab=a"][0] == "/shop/mug?tab=a"


@pytest.mark.parametrize(
    ("prefer", "kept"), [("first", "/a?print=1"), ("shortest", "/a"), ("best", "/a?id=77")]
)
def test_the_representative_answers_200_and_is_the_preferred_one(prefer, kept):
    own = MD5 | declaring("/a?id=77")
    crawl = rows(("/", to("/a")), ("/a?print=1", own), ("/a?id=77", own), ("/a", own))
    assert set(gone(crawl, prefer=prefer).values()) == {kept}


def test_for_endpoints_one_of_each_pattern_stays_with_every_parameter():
    crawl = rows(
        ("/item/1", {}),
        ("/item/2?x=1", {}),
        ("/item/3?x=1", {"status": 404}),
        ("/b", to("/item/1")),
    )
    assert gone(crawl, purpose="endpoints") == {"/item/1": "/item/2?x=1", "/item/3?x=1": None}
