"""Every door gives the list that `clean` prints, whatever came before."""

import json

import pytest
from django.urls import reverse

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.catalog.exports.send import start_sending
from dedupsite.catalog.records import all_entries
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.jobs.control import cancel
from dedupsite.jobs.models import CrawlQueue, Job
from dedupsite.review.analysis import site_job
from dedupsite.review.decisions.traps import exclude_trap, listed_traps
from dedupsite.review.models import Action, Decision, Suggestion
from dedupsite.review.settings import settings_of
from dedupsite.review.suggestions.accept import accept
from dedupsite.review.suggestions.search import request_search
from filters.rules import Rules
from tests.support.api import Caller
from tests.support.commands import dedupsite
from tests.support.crawls import PROSE, fetch, rows, site, warc
from tests.support.pages import address, body, words
from tests.support.review import decided, queue, settle
from tests.support.schedules import ran, scheduled
from tests.support.small_sites import article
from tests.support.uploads import current, imported, kept

pytestmark = pytest.mark.usefixtures("transactional_db")

CRAWL = warc([*site(), Fetch(f"{SITE}/missing", "<p>There is no such page here.</p>", 404)])
CLEAN = [each.url for each in site() if each.url == each.page]
SAME = {"hash": "ab" * 16, "title": "A"}


def stored(content, name="list.txt"):
    upload = imported(content, name=name)
    settle()
    return upload


def printed(*words):
    done = dedupsite(*words)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def later(*fetches):
    return warc(fetches).replace(b"2026-01-05", b"2026-01-12")


def test_an_upload_gives_the_clean_list_at_every_door(admin_client, admin_user, settings, tmp_path):
    (path := tmp_path / "crawl.warc").write_bytes(CRAWL)
    assert printed("clean", path) == CLEAN
    stored(CRAWL)
    pk, api = current().pk, Caller(admin_user)
    assert f"has {len(CLEAN)} URLs" in words(admin_client.get(address("collection_urls", pk)))
    assert body(admin_client.get(address("collection_download", pk))).split() == CLEAN
    assert printed("export", "c") == printed("clean", "--collection=c") == CLEAN
    assert len(printed("export", "c", "--what=distinct")) == len(site()) + 1
    assert [url["url"] for url in api.everything("/collections/c/urls") if url["kept"]] == CLEAN
    export = api.post("/collections/c/exports", {}).json()["id"]
    registered = CrawlQueue.objects.create(name="site", url=f"disk://{tmp_path}/queue")
    start_sending(current(), None, registered.pk, "all")
    settings.FILES_ROOT = tmp_path
    assert ran(scheduled({"export": {"folder": "out", "format": "text"}}))[0] == "done"
    assert (tmp_path / "out/c.txt").read_text().split() == CLEAN
    assert body(api.get(f"/exports/{export}/file")).split() == CLEAN
    with registered.open() as opened:
        assert [item["url"] for item in opened.get_many(999)] == CLEAN
    assert not Decision.objects.exists()


def test_rules_and_going_back_leave_the_same_list():
    stored(CRAWL)
    for preset in ("trackers", "safe", "aggressive", "safe"):
        start_rekey(current().pk, Rules.of(preset))
        settle()
        assert (kept(current()), current().kept) == (CLEAN, len(CLEAN)), preset


def test_the_suggested_rules_leave_the_same_list():
    stored(CRAWL)
    request_search(current().pk)
    settle()
    accept(current().pk, Suggestion.objects.all())
    settle()
    assert current().duplicate > 10
    assert kept(current()) == CLEAN


def test_the_best_spelling_is_listed_with_its_own_columns_though_a_rule_made_it_a_duplicate(
    admin_user, tmp_path
):
    lines = f"url,note\n{SITE}/about?utm_source=x,mail\n{SITE}/b,b\n{SITE}/about,menu\n"
    (path := tmp_path / "a.csv").write_text(lines)
    reports = [tmp_path / name for name in "12"]
    clean = printed("clean", path, "--preset=trackers", f"--report={reports[0]}")
    assert clean == [f"{SITE}/b", f"{SITE}/about"]
    printed("dedup", path, "--preset=trackers", "--collection=c")
    assert printed("export", "c") == printed("clean", "--collection=c", f"--report={reports[1]}")
    assert printed("export", "c", "--format=csv")[1:] == [f"{SITE}/b,b", f"{SITE}/about,menu"]
    assert printed("export", "c", "--exclude=*utm*") == clean
    assert reports[0].read_text() == reports[1].read_text()
    exported = printed("export", "c", "--what=report", "--format=jsonl")
    for report in (exported, reports[0].read_text().splitlines()):
        first, _, best = map(json.loads, report)
        assert (first["status"], first["first"]["line"], best["status"]) == ("duplicate", 4, "new")
    assert Caller(admin_user).everything("/collections/c/urls")[0]["url"] == f"{SITE}/about"


def test_a_later_crawl_takes_deleted_pages_out_and_replaces_changed_documents(admin_client):
    gone, changed = (url.removeprefix(SITE) for url in CLEAN[:2])
    stored(CRAWL)
    folders = tuple(url.rpartition("/")[0] for url in CLEAN[:2])
    templates = queue(kind="template", state="different")
    other = next(each for each in templates if not each.pattern.startswith(folders))
    decided(other, standing=True, drop_different=True)
    before = kept(current())
    stored(later(Fetch(SITE + gone, "", 404), fetch(changed, f"{PROSE}<p>Sold out today.</p>")))
    assert SITE + gone in before
    assert SITE + gone not in (now := kept(current()))
    assert f"has {len(now)} URLs" in words(admin_client.get(current().get_absolute_url()))
    exported = printed("export", "c", "--what=documents", "--format=jsonl")
    documents = list(map(json.loads, exported))
    assert sorted(each["url"] for each in documents) == sorted(now)
    assert "Sold out" in next(each["text"] for each in documents if each["url"] == SITE + changed)


def test_an_error_page_does_not_replace_a_document():
    stored(rows(("/a", {"html": f"<h1>Mugs</h1>{PROSE}"})))
    stored(later(Fetch(f"{SITE}/a", "<p>The server is busy. Come back later.</p>", 503)))
    (document,) = printed("export", "c", "--what=documents", "--format=jsonl")
    assert "Stoneware" in document


def test_the_same_file_again_changes_nothing():
    stored(CRAWL)
    stored(CRAWL)
    assert kept(current()) == CLEAN


@pytest.mark.parametrize(
    ("command", "saved"),
    [
        ("clean --for=endpoints --prefer=first", {"purpose": "endpoints", "prefer": "first"}),
        ("clean --for=content", {"purpose": "content"}),
        ("similar --by=template --significant=a", {"significant": ["a"]}),
        ("neardup --threshold=0.9", {"threshold": 0.9}),
    ],
)
def test_a_command_saves_its_options_only_when_told_to(command, saved):
    stored(CRAWL)
    decided(queue(kind="template", state="different")[0], Action.KEEP_ALL, standing=True)
    before = settings_of(current())
    looked = printed(*command.split(), "--collection=c")
    settle()
    assert (settings_of(current()), printed("export", "c")) == (before, CLEAN)
    assert printed(*command.split(), "--collection=c", "--apply") == looked
    assert settings_of(current()) == before | saved
    assert printed("export", "c") == (looked if "purpose" in saved else CLEAN)


def test_a_scope_narrows_the_list_and_changes_nothing_else():
    stored(CRAWL)
    decided(queue(kind="template", state="different")[0], drop_different=True)
    whole = printed("export", "c")
    assert set(whole) < set(CLEAN)
    assert printed("clean", "--collection=c", "--domain=example.org") == whole
    assert printed("clean", "--collection=c", "--with-params") == []


def test_a_trap_of_requests_is_found_and_excluded_like_any_other(tmp_path):
    months = [f"{year}-{month:02}" for year in range(2090, 2094) for month in range(1, 13)]
    posts = ({"url": f"{SITE}/cal?month={m}", "method": "POST", "body": "a=1"} for m in months)
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    stored(path.read_bytes(), "posts.jsonl")
    (trap,) = printed("traps", path)
    assert json.loads(trap)["count"] == 48
    assert printed("export", "c", "--what=traps") == printed("traps", "--collection=c") == [trap]
    exclude_trap(current(), listed_traps(current())[0][0], None)
    assert printed("export", "c") == printed("clean", "--collection=c") == []


def test_suggest_gives_for_a_collection_what_it_gives_for_the_file(tmp_path):
    (path := tmp_path / "crawl.warc").write_bytes(CRAWL)
    stored(CRAWL)
    assert printed("suggest", "--collection=c") == printed("suggest", path) != []


def test_an_upload_has_only_its_own_sites_judged_and_a_large_one_has_a_job_to_itself(monkeypatch):
    judged, analyze = [], site_job.analyze_sites

    def watched(crawl, options):
        judged.append(sorted(each.name for each in crawl.sites()))
        return analyze(crawl, options)

    monkeypatch.setattr(site_job, "analyze_sites", watched)
    large = [f"https://{host}.test/{n}" for host in "ab" for n in range(200)]
    stored([*large, "https://c.test/", "https://d.test/"])
    assert sorted(judged) == [["a.test"], ["b.test"], ["c.test", "d.test"]]
    judged.clear()
    stored(["https://b.test/1?gclid=1", "https://www.b.test/1", "https://a.test/1"])
    assert judged == [["b.test"]]
    assert current().dropped == 1


def test_a_redirect_to_another_site_follows_what_that_site_later_shows():
    def other(path, **fields):
        return json.dumps({"url": f"https://other.test{path}", "status": 200} | fields).encode()

    stored(rows(("/old", {"status": 301, "redirect": "https://other.test/copy"})))
    assert kept(current()) == [f"{SITE}/old"]
    stored(other("/copy", **SAME) + b"\n" + other("/a", **SAME))
    assert kept(current()) == ["https://other.test/a"]
    assert next(all_entries(current())).stand_in.text == "https://other.test/a"
    stored(other("/b"))
    assert kept(current()) == ["https://other.test/a", "https://other.test/b"]
    stored(other("/copy", status=404))
    assert kept(current()) == [f"{SITE}/old", "https://other.test/a", "https://other.test/b"]


def test_an_export_does_not_wait_for_calls_that_may_never_come(admin_user, monkeypatch):
    monkeypatch.setattr("dedupsite.review.requests.PACE_SECONDS", 86_400)
    api = Caller(admin_user)
    stored([f"{SITE}/a?utm_source=x"])
    api.check([f"{SITE}/a"])
    assert Job.objects.unfinished().get().held_until
    assert printed("export", "c") == [f"{SITE}/a"]


def test_a_cancelled_analysis_is_started_again_by_whoever_needs_the_list():
    imported([f"{SITE}/a?utm_source=x", f"{SITE}/a"])
    cancel(Job.objects.unfinished().get())
    assert printed("export", "c") == [f"{SITE}/a"]


def test_a_list_with_a_site_too_large_to_judge_says_so(admin_client, admin_user, monkeypatch):
    monkeypatch.setattr(site_job, "MAX_FETCHED_URLS_PER_SITE", 20)
    stored(CRAWL)
    stored(["https://other.test/?gclid=1", "https://other.test/"])
    done, cause = dedupsite("export", "c"), "gazette.example.org has too many fetched URLs"
    assert (done.returncode, len(done.stdout.split())) == (3, len(site()) + 2)
    assert cause in done.stderr
    assert cause in words(admin_client.get(current().get_absolute_url()))
    assert cause in Caller(admin_user).get("/collections/c/urls").json()["warning"]
    download = admin_client.get(address("collection_download", current().pk))
    assert "c-partial.txt" in download["Content-Disposition"]
    assert dedupsite("export", "c", "--what=distinct").returncode == 0


def test_fetching_its_urls_again_does_not_make_a_site_too_large(monkeypatch, transactional_db):
    monkeypatch.setattr(site_job, "MAX_FETCHED_URLS_PER_SITE", len(site()))
    stored(warc(site() * 2))
    assert current().keyspace.unjudged_sites == []


def test_a_stale_settings_form_is_refused(admin_client):
    stored([SITE])
    path = reverse("admin:review_cluster_settings", args=[current().pk])
    seen = {"version": admin_client.get(path).context["form"]["version"].value()}
    admin_client.post(path, seen | {"purpose": "endpoints"})
    refused = admin_client.post(path, seen | {"purpose": "pages", "slugs": 5}, follow=True)
    assert "Somebody changed the settings" in words(refused)
    assert (current().purpose, settings_of(current())["slugs"]) == ("endpoints", None)


def test_the_routes_of_one_url_are_all_listed_with_their_documents(admin_client):
    def rendered(**pages):
        return rows(*((f"/app#{name}", {"html": article(page)}) for name, page in pages.items()))

    stored(rendered(a="oak", top="oak", b="fir"), "first.jsonl")
    stored(rendered(c="ash"), "second.jsonl")
    listed = [f"{SITE}/app#{name}" for name in "abc"]
    assert printed("export", "c") == printed("clean", "--collection=c") == listed
    for options in (["--format=jsonl"], ["--what=documents", "--format=jsonl"]):
        assert [json.loads(row)["url"] for row in printed("export", "c", *options)] == listed
    assert [entry.text for entry in all_entries(current()) if entry.status == "new"] == listed
    assert "has 3 URLs" in words(admin_client.get(address("collection_urls", current().pk)))


def test_excluding_a_trap_leaves_a_page_that_is_only_there_also_if_it_is_fetched_later():
    loop = [f"/{'d/' * depth}x" for depth in range(2, 9)]
    crawled = [(path, {"html": article("x")}) for path in ("/x", *loop[:-2])]
    stored(rows(*crawled, (loop[-2], {"html": article("own")})), "first.jsonl")
    stored(f"{SITE}{loop[-1]}".encode())
    exclude_trap(current(), listed_traps(current())[0][0], None)
    settle()
    assert printed("export", "c") == [f"{SITE}/x", SITE + loop[-2]]
    stored(rows((loop[-1], {"html": article("later")})), "second.jsonl")
    assert printed("export", "c") == [f"{SITE}/x", SITE + loop[-2], SITE + loop[-1]]
