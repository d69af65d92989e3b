"""What the evidence drops goes by itself, and what people decide wins over it."""

import pytest
from django.urls import reverse

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.catalog.models import Response, Upload, UrlVerdict
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.records.stream import all_entries
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.review.analysis.summary import summary_of
from dedupsite.review.decisions.keep_url import keep_url
from dedupsite.review.decisions.traps import exclude_trap, listed_traps
from dedupsite.review.decisions.undo import undo
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.filters import current_clustering
from dedupsite.review.requests import request_analysis
from filters.rules import Rules
from tests.support.api import Caller, failure
from tests.support.crawls import PROSE, advice_on, fetch, rows, site, warc
from tests.support.pages import words
from tests.support.review import decided, queue, settle
from tests.support.uploads import current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")
CRAWL = warc([*site(), Fetch(f"{SITE}/missing", "", 404)])
CLEAN = [SITE + path for path, (to, _) in advice_on(CRAWL).items() if to == path]
MD5 = {"hash": "ab" * 16, "title": "A"}
MUGS = rows(
    ("/mug?c=1&x=1", MD5), ("/mug?c=1", MD5), *((f"/mug?c={n}", {"title": f"{n}"}) for n in (2, 3))
)


def stored(content):
    upload = imported(content if isinstance(content, bytes) else [SITE + p for p in content])
    settle()
    return upload


def paths():
    settle()
    listed = [url.removeprefix(SITE) for url in kept(current())]
    assert current().kept == len(listed)
    return listed


def rekeyed(preset):
    start_rekey(current().pk, Rules.of(preset))
    return paths()


def test_the_evidence_needs_no_decision_and_leaves_no_page_cluster_to_review():
    stored(CRAWL)
    summary = summary_of(current())
    assert kept(current()) == CLEAN
    assert (summary.kept, sum(summary.drops.values())) == (len(CLEAN), current().dropped)
    assert not queue(kind="page")
    assert queue(kind="page", state="decided")
    *_, missing = all_entries(current())
    assert missing.decided.report_row()["status"] == "excluded"
    assert missing.decided.reasons == ["not found (404 or 410)"]


def test_a_crawl_in_two_uploads_is_judged_as_one():
    stored(warc(site()[:75]))
    stored(warc(site()[75:]))
    assert kept(current()) == CLEAN


def test_what_the_evidence_dropped_comes_back_when_a_later_crawl_shows_it_to_be_a_page():
    stored(rows(("/a", MD5), ("/bb", MD5), ("/c", {"status": 404})))
    assert paths() == ["/a"]
    stored(rows(("/bb", {"title": "B"}), ("/c", {})))
    assert paths() == ["/a", "/bb", "/c"]
    assert not queue(kind="page", state="any")


def test_what_a_person_called_no_duplicates_is_spared_until_that_is_undone():
    stored(["/i/1", "/i/22"])
    decision = decided(queue()[0], Action.KEEP_ALL)
    stored(rows(("/i/1", MD5), ("/i/22", MD5)))
    assert paths() == rekeyed("aggressive") == ["/i/1", "/i/22"]
    undo(decision, None)
    assert kept(current()) == [f"{SITE}/i/1"]


def test_a_url_that_stands_for_others_is_neither_excluded_nor_replaced():
    stored(["/i/11", "/i/2"])
    decided(queue()[0])
    stored(rows(("/i/11", MD5), ("/i/2", MD5)))
    assert paths() == ["/i/11"]
    stored(rows(("/i/11", {"status": 404})))
    assert paths() == ["/i/11"]


def test_an_excluded_url_that_new_rules_merge_with_a_page_gives_way_to_it():
    stored(rows(("/a?gclid=1", {"status": 404}), ("/a", {}), ("/b", {"status": 404})))
    assert rekeyed("trackers") == ["/a"]


def test_forgetting_and_removing_leave_no_verdict_behind():
    upload = stored(rows(("/a", MD5), ("/bb", MD5)))
    forget_url(current().pk, 1)
    assert (paths(), queue(state="any"), summary_of(current()).drops) == (["/bb"], [], {})
    start_withdrawal(upload)
    settle()
    assert not Response.objects.exists()
    assert not UrlVerdict.objects.exists()


def test_a_cluster_of_different_pages_needs_no_decision_once_its_copies_are_gone():
    stored(MUGS)
    assert paths() == ["/mug?c=1", "/mug?c=2", "/mug?c=3"]
    (cluster,) = queue(state="different")
    assert (queue(), cluster.kept, cluster.different, cluster.unknown) == ([], 3, 2, 0)


def test_a_kept_url_survives_rules_and_uploads_and_nobody_is_asked_about_it():
    first = stored(rows(("/a", MD5), ("/bb", MD5)))
    decision = keep_url(current(), 2, None)
    assert (paths(), queue()) == (["/a", "/bb"], [])
    with pytest.raises(Refused):
        keep_url(current(), 2, None)
    stored(rows(("/a", MD5), ("/bb", MD5)))
    start_withdrawal(first)
    assert paths() == rekeyed("aggressive") == ["/a", "/bb"]
    undo(decision, None)
    assert paths() == ["/a"]


def test_keeping_a_url_overrules_a_policy_until_it_is_undone():
    stored(["/i/1", "/i/2", "/i/3"])
    decided(queue()[0], standing=True)
    decision = keep_url(current(), 3, None)
    stored(["/i/4"])
    assert paths() == rekeyed("trackers") == ["/i/1", "/i/3"]
    undo(decision, None)
    assert kept(current()) == [f"{SITE}/i/1"]


def test_a_copy_outside_an_excluded_trap_stands_for_its_page():
    loop = ["/x" + "/a/b" * n for n in range(1, 6)]
    copy = "/a/page/whose/address/is/longer/than/any/other"
    stored(rows(*((path, {}) for path in loop[:-1]), (loop[-1], MD5), (copy, MD5)))
    assert paths() == loop
    decision = exclude_trap(current(), listed_traps(current())[0][0], None)
    assert paths() == [loop[0], copy]
    undo(decision, None)
    assert paths() == loop


def test_a_policy_still_covers_its_pattern_after_a_parameter_has_widened_the_cluster():
    stored(["/item/1001", "/item/2002"])
    decided(queue()[0], standing=True)
    stored(["/item/3003?ref=a"])
    stored(["/item/4001"])
    assert paths() == ["/item/1001", "/item/3003?ref=a"]
    assert [cluster.kept for cluster in queue()] == [2]


@pytest.mark.parametrize(("ticked", "left"), [(False, ["1", "3", "4"]), (True, ["1"])])
def test_a_policy_drops_pages_known_to_differ_only_if_its_author_ticked_that(ticked, left):
    stored(["/i/1", "/i/2"])
    decision = decided(queue()[0], standing=True, drop_different=ticked)
    stored(["/i/3"])
    assert paths() == ["/i/1"]
    # The author saw /i/2, but not /i/3.
    stored(rows(*((f"/i/{n}", {"title": f"Item {n}"}) for n in range(1, 5))))
    assert paths() == [f"/i/{n}" for n in left]
    decision.refresh_from_db()
    assert decision.dropped == 4 - len(left)


def test_the_site_asks_before_dropping_different_pages(admin_client):
    stored(MUGS + rows(*((f"/item/{n}", {"status": 500}) for n in range(9))))
    cluster, pk = queue(kind="params", state="different")[0], current().pk
    page = reverse("admin:review_cluster_queue", args=[pk])
    assert "8 not known to be the same page" in words(admin_client.get(page))
    assert "3 different pages" in words(admin_client.get(page, {"state": "different"}))
    form = {"choice": "one", "version": cluster.version}
    path = reverse("admin:review_cluster_decide", args=[pk, cluster.pk])
    assert "Some of these are different pages" in words(admin_client.post(path, form, follow=True))
    stored(rows(("/mug?c=4", {"status": 500})))
    bulk = {"choice": "one", "version": current_clustering(current()).version}
    refused = admin_client.post(reverse("admin:review_cluster_bulk", args=[pk]), bulk, follow=True)
    assert "Some of these are different pages" in words(refused)
    assert not Decision.objects.exists()
    form["version"] = queue(kind="params")[0].version
    admin_client.post(path, form | {"drop_different": "on"})
    assert current().dropped == 4


def test_the_api_refuses_to_drop_different_pages_as_the_site_does(admin_user):
    api = Caller(admin_user)
    stored(MUGS)
    (cluster,) = api.get("/collections/c/clusters", state="different").json()["results"]
    path = f"/collections/c/clusters/{cluster['id']}/decide"
    asked = {"version": cluster["version"], "action": "keep"}
    assert failure(api.post(path, asked))[0] == 409
    assert len(paths()) == 3
    assert api.post(path, asked | {"drop_different": True}).json()["dropped"] == 2


def test_each_dropped_url_shows_its_evidence_and_is_kept_with_one_click(admin_client):
    stored(rows(("/a", MD5), ("/bb", MD5), ("/c", {"status": 404})))
    page = reverse("admin:review_cluster_dropped", args=[pk := current().pk])
    shown = words(admin_client.get(page))
    assert f"{SITE}/bb Content {SITE}/a Same body Keep this URL" in shown
    assert f"{SITE}/c Missing Excluded Not found (404 or 410) Keep this URL" in shown
    admin_client.post(reverse("admin:review_cluster_keep", args=[pk, 3]), {"next": page})
    assert paths() == ["/a", "/c"]
    assert "Keep a dropped URL" in words(admin_client.get(page))


def test_the_api_takes_responses_and_says_why_each_url_went(admin_user):
    api, urls = Caller(admin_user), [f"{SITE}/a?x=1", f"{SITE}/a", f"{SITE}/b"]
    assert api.post("/collections", {"name": "c"}).json()["purpose"] == "pages"
    page = {"status": 200, "html": f"<title>A</title>{PROSE}"}
    assert api.check(urls, responses=[page]).status_code == 422
    api.check(urls, responses=[page, page, None])
    assert api.get("/collections/c/advice").status_code == 409
    settle()
    advice = api.get("/collections/c/advice").json()
    assert (advice["drops"], advice["doubts"]) == ({"same content": 1}, {"no response": 1})
    (cluster,) = api.get("/collections/c/clusters", state="decided").json()["results"]
    copy, best = api.everything(f"/collections/c/clusters/{cluster['id']}/members")
    assert (cluster["kind"], copy["verdict"], best["verdict"]) == ("page", "same", None)
    assert (copy["evidence"], best["response"]["title"]) == ("same content", "A")
    dropped = api.everything("/collections/c/urls")[0]
    assert (dropped["kept"], dropped["reason"], dropped["stand_in"]) == (False, "same content", 2)
    assert kept(current()) == urls[1:]
    assert api.post("/collections/c/urls/1/keep").status_code == 201
    assert (kept(current()), failure(api.post("/collections/c/urls/1/keep"))[0]) == (urls, 409)
    api.post("/collections/c/advice", {"purpose": "endpoints"})
    api.post("/collections/c/advice", {"prefer": "first"})
    settle()
    assert api.get("/collections/c/advice").json()["purpose"] == "endpoints"


@pytest.mark.parametrize(("lost", "drops"), [(False, 2), (True, 1)])
def test_an_upload_without_responses_gets_them_from_its_file_or_its_columns(lost, drops):
    crawl = warc([*site(), fetch("/a"), fetch("/bb"), Fetch(f"{SITE}/missing", "", 404)])
    upload = imported(crawl)
    Response.objects.all().delete()
    Upload.objects.update(lacks_responses=True)
    if lost:
        upload.file.storage.delete(upload.file.name)
    request_analysis(current())
    assert len({"/bb", "/missing"} - {*paths()}) == drops
    assert "/a" in paths()
    assert not Upload.objects.get().lacks_responses
