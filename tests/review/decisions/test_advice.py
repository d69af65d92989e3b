import pytest
from django.urls import reverse

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.catalog.models import Response, Upload
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.records.stream import all_entries
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.review.requests import request_run
from dedupsite.review.decisions.advice import accept_all
from dedupsite.review.decisions.undo import undo
from dedupsite.review.decisions.versions import Refused
from dedupsite.review.models import Action, Decision
from dedupsite.review.queue.advised import effect_of
from dedupsite.review.queue.filters import current_clustering
from filters.rules import Rules
from tests.support.api import Caller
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
    upload = imported(content)
    settle()
    return upload


def accepted(**fields):
    decision = Decision(collection=current(), action=Action.ADVICE, **fields)
    accept_all(decision, current_clustering(current()).version)
    settle()
    return decision


def paths():
    return [url.removeprefix(SITE) for url in kept(current())]


def test_all_advice_is_one_decision_that_leaves_the_list_of_clean_and_can_be_undone():
    stored(CRAWL)
    before, effect = kept(current()), effect_of(current(), current_clustering(current()))
    decision = accepted()
    assert kept(current()) == CLEAN
    assert (current().kept, current().dropped) == (effect.kept, effect.dropped)
    assert not queue(kind="page")
    *_, missing = all_entries(current())
    assert missing.decided.report_row()["status"] == "excluded"
    assert missing.decided.reasons == [f"not found (404 or 410) (decision {decision.pk})"]
    undo(decision, None)
    settle()
    assert (kept(current()), current().dropped) == (before, 0)


def test_a_crawl_in_two_uploads_is_judged_as_one_and_a_policy_accepts_the_second():
    stored(warc(site()[:75]))
    accepted(standing=True)
    stored(warc(site()[75:]))
    assert kept(current()) == CLEAN


def test_what_advice_dropped_comes_back_when_a_later_crawl_shows_it_to_be_a_page():
    stored(rows(("/a", MD5), ("/bb", MD5), ("/c", {"status": 404})))
    accepted()
    assert paths() == ["/a"]
    stored(rows(("/bb", {"title": "B"}), ("/c", {})))
    assert (paths(), current().kept) == (["/a", "/bb", "/c"], 3)


def test_what_a_person_called_no_duplicates_is_spared():
    stored(rows(("/a", MD5), ("/bb", MD5)))
    decided(queue()[0], Action.KEEP_ALL)
    settle()
    assert effect_of(current(), current_clustering(current())).dropped == 0
    accepted()
    assert paths() == ["/a", "/bb"]


def test_a_url_that_stands_for_others_is_not_excluded():
    stored(rows(("/i/1", {"status": 404}), ("/i/2", {})))
    decided(queue()[0])
    settle()
    accepted()
    assert paths() == ["/i/1"]


def test_an_excluded_url_that_new_rules_merge_with_a_page_is_kept():
    stored(rows(("/a?gclid=1", {"status": 404}), ("/a", {}), ("/b", {"status": 404})))
    accepted()
    start_rekey(current().pk, Rules.of("trackers"))
    settle()
    assert paths() == ["/a?gclid=1"]


def test_forgetting_and_removing_leave_no_verdict_behind():
    upload = stored(rows(("/a", MD5), ("/bb", MD5)))
    forget_url(current().pk, 1)
    settle()
    assert (queue(), effect_of(current(), current_clustering(current())).dropped) == ([], 0)
    start_withdrawal(upload)
    settle()
    assert not Response.objects.exists()


def test_advice_on_one_cluster_drops_its_copies_and_then_it_needs_no_decision():
    stored(MUGS)
    (cluster,) = queue(kind="params")
    assert cluster.summary == ({"same body": 1}, 2, 0)
    decided(cluster, Action.ADVICE)
    settle()
    assert paths() == ["/mug?c=1", "/mug?c=2", "/mug?c=3"]
    assert (queue(), len(queue(state="different"))) == ([], 1)


def test_advice_that_has_changed_since_it_was_seen_is_refused():
    stored(MUGS)
    seen = current_clustering(current()).version
    stored(rows(("/other", MD5)))
    with pytest.raises(Refused):
        accept_all(Decision(collection=current(), action=Action.ADVICE), seen)


def test_the_site_puts_safe_drops_first_and_asks_before_dropping_different_pages(admin_client):
    stored(MUGS + rows(*((f"/item/{n}", {"status": 500}) for n in range(9))))
    cluster, pk = queue(kind="params")[0], current().pk
    shown = words(admin_client.get(reverse("admin:review_cluster_queue", args=[pk])))
    assert shown.index("1 × same body") < shown.index("8 not known to be the same page")
    assert "3 different pages" in shown
    form = {"choice": "one", "version": cluster.version}
    path = reverse("admin:review_cluster_decide", args=[pk, cluster.pk])
    assert "Some of these are different pages" in words(admin_client.post(path, form, follow=True))
    bulk = {"choice": "one", "version": current_clustering(current()).version}
    admin_client.post(reverse("admin:review_cluster_bulk", args=[pk]), bulk)
    assert not Decision.objects.exists()
    admin_client.post(path, form | {"drop_different": "on"})
    assert current().dropped == 3


def test_the_api_takes_responses_and_offers_the_advice(admin_user):
    api, urls = Caller(admin_user), [f"{SITE}/a?x=1", f"{SITE}/a", f"{SITE}/b"]
    assert api.post("/collections", {"name": "c"}).json()["purpose"] == "pages"
    page = {"status": 200, "html": f"<title>A</title>{PROSE}"}
    assert api.check(urls, responses=[page]).status_code == 422
    api.check(urls, responses=[page, page, None])
    assert api.get("/collections/c/advice").status_code == 409
    settle()
    advice = api.get("/collections/c/advice").json()
    assert (advice["drops"], advice["doubts"]) == ({"same content": 1}, {"no response": 1})
    (cluster,) = api.get("/collections/c/clusters").json()["results"]
    assert (cluster["kind"], cluster["advice"]["drops"]) == ("page", advice["drops"])
    copy, best = api.everything(f"/collections/c/clusters/{cluster['id']}/members")
    assert (copy["verdict"], copy["evidence"], best["verdict"]) == ("same", "same content", None)
    assert best["response"]["title"] == "A"
    assert (
        api.post("/collections/c/advice/accept", {"version": advice["version"]}).status_code == 201
    )
    settle()
    assert kept(current()) == urls[1:]
    api.post("/collections/c/advice", {"purpose": "endpoints"})
    settle()
    assert api.get("/collections/c/advice").json()["purpose"] == "endpoints"


@pytest.mark.parametrize(("lost", "drops"), [(False, 2), (True, 1)])
def test_an_upload_without_responses_gets_them_from_its_file_or_its_columns(lost, drops):
    upload = stored(warc([*site(), fetch("/a"), fetch("/bb"), Fetch(f"{SITE}/missing", "", 404)]))
    Response.objects.all().delete()
    Upload.objects.update(lacks_responses=True)
    if lost:
        upload.file.storage.delete(upload.file.name)
    request_run(current())
    settle()
    accepted()
    assert len({"/bb", "/missing"} - {*paths()}) == drops
    assert "/a" in paths()
    assert not Upload.objects.get().lacks_responses
