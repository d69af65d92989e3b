import csv
import json

import pytest

from benchmarks.inputs.warcs import SITE, Fetch
from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.exports import change_lists, comparisons
from dedupsite.catalog.ignored_text import save_ignored_text
from dedupsite.catalog.models import ChangeList, Comparison
from dedupsite.catalog.records import forget_url
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.dedup.scope import Scope
from dedupsite.jobs.models import Schedule
from filters.rules import Rules
from similarity.changes import ignored_text
from tests.support.api import Caller, failure
from tests.support.commands import dedupsite
from tests.support.crawls import PROSE, fetch, warc
from tests.support.pages import address, body, link, words
from tests.support.review import settle
from tests.support.schedules import ran, scheduled, work_without_pauses
from tests.support.uploads import current, imported, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def uploads(monkeypatch):
    monkeypatch.setattr(change_lists, "_CHARACTERS_A_LIST", 2000)
    return imported(numbered(130), name="old.txt"), imported(numbered(130, 120), name="new.txt")


def test_files_uploads_and_the_api_give_the_same_changes(tmp_path, admin_user):
    edited = PROSE.replace("river", "<b>&lt;lake&gt;</b>")
    crawls = {
        "a.warc": [fetch("/1"), fetch("/2", title="Two")],
        "b.warc": [fetch("/1", edited), fetch("/3", title="Three")],
    }
    for name, crawl in crawls.items():
        (tmp_path / name).write_bytes(warc(crawl))
    old, new = (imported(warc(crawl), name=name) for name, crawl in crawls.items())
    forget_url(old.collection_id, 1)
    printed = dedupsite("compare", *(tmp_path / name for name in crawls), "--diff")
    assert "1 added, 1 gone, 1 changed, 0 moved, 0 unchanged" in printed.stderr
    assert dedupsite("compare", "--collection=c", *crawls, "--diff").stdout == printed.stdout

    api = Caller(admin_user)
    number = api.post("/collections/c/comparisons", {"old": old.pk, "new": new.pk}).json()["id"]
    assert failure(api.get(f"/comparisons/{number}/changes")) == (409, "its job is waiting")
    settle()
    assert api.get(f"/comparisons/{number}").json()["counts"]["changed"] == 1
    listed = api.everything(f"/comparisons/{number}/changes", limit=2)
    assert sorted(listed, key=lambda row: row["url"]) == list(
        map(json.loads, printed.stdout.splitlines())
    )


def test_counts_lead_to_whole_lists(admin_client, uploads):
    old, new = uploads
    page = admin_client.post(address("upload_compare", old.pk), {"other": new.pk}, follow=True)
    settle()
    following, found = page.request["PATH_INFO"] + "?show=gone", []
    while following:
        page = admin_client.get(following)
        found += [row["url"] for row in page.context["rows"]]
        following = link(page, "next")
    assert found == numbered(120)
    assert [r["url"] for r in admin_client.get(link(page, "prev")).context["rows"]] == found[50:100]
    assert "Added 120 Gone 120 Changed 0 Moved 0 Unchanged 10" in words(page)
    download = admin_client.get(address("upload_changes", new.pk, Comparison.objects.get().pk))
    assert [row[0] for row in csv.reader(body(download).splitlines()[1:])] == numbered(
        120, 130
    ) + found


def test_a_comparison_is_reused_until_the_rules_change(uploads):
    first = comparisons.start_comparison(*uploads)
    settle()
    assert comparisons.start_comparison(*uploads) == first
    start_rekey(current().pk, Rules.of("aggressive"))
    settle()
    assert not comparisons.is_current(Comparison.objects.get())
    assert comparisons.start_comparison(*current().uploads.order_by("pk")).pk != first.pk


@pytest.mark.parametrize(
    "end", [start_withdrawal, lambda upload: start_deletion(upload.collection)]
)
def test_a_comparison_goes_with_its_upload(uploads, end):
    comparisons.start_comparison(*uploads)
    settle()
    end(uploads[0])
    settle()
    assert Comparison.objects.count() == ChangeList.objects.count() == 0


def test_an_unfinished_upload_is_not_compared(admin_user, uploads):
    asked = {"old": uploads[0].pk, "new": queued(numbered(3)).pk}
    answer = Caller(admin_user).post("/collections/c/comparisons", asked)
    assert failure(answer) == (409, "list.txt has not been imported whole")


def test_a_schedule_exports_the_changes_of_each_upload_once(settings, tmp_path, uploads):
    settings.FILES_ROOT = tmp_path
    options = {"folder": "out", "format": "text", "scope": {"match": ["*/25?"]}}
    schedule = scheduled({"changes": options, "export": options})
    imported(numbered(1, 250))
    assert ran(schedule)[0] == "done"
    later = [imported(numbered(1, n)) for n in (251, 252)]
    ran(schedule)
    assert ran(schedule)[-1] == "There is no new upload to compare."
    assert len(list((tmp_path / "out").iterdir())) == 4
    a, b, c = numbered(3, 250)
    assert (tmp_path / f"out/c-changes-{later[1].pk}.txt").read_text() == f"gone\t{b}\nadded\t{c}\n"
    assert (tmp_path / "out/c.txt").read_text().split() == [a, b, c]


def test_a_schedules_form_checks_and_keeps_its_scope(admin_client, settings, tmp_path, uploads):
    settings.FILES_ROOT = tmp_path
    form = {
        "name": "x",
        "cron": "@daily",
        "time_zone": "UTC",
        "collection_id": current().pk,
        "export": "on",
    }
    form |= {"export-folder": "out", "export-format": "text", "export-scope-domain": "a.test/b"}
    assert "is not a domain" in words(admin_client.post("/admin/jobs/schedule/add/", form))
    form["export-scope-domain"] = "A.test b.test"
    assert "Domains: a.test b.test" in words(
        admin_client.post("/admin/jobs/schedule/add/", form, follow=True)
    )
    assert ran(Schedule.objects.get())[-1] == "The scope matches nothing."


def shop(notice, price):
    """Five pages, each with the notice in its template. The first has the price and an alias."""
    pages = {f"/{n}": f"<h1>Mug {name}</h1><p>{name} {PROSE[3:]}" for n, name in enumerate("ABCDE")}
    pages["/0"] = pages["/0?utm_source=x"] = pages["/0"] + f"<p>It costs {price} today.</p>"
    frame = "<!doctype html><title>Mug {}</title><main>{}</main><footer><p>{}</p></footer>"
    return warc(
        Fetch(SITE + path, frame.format(path[1], own, notice)) for path, own in pages.items()
    )


@pytest.fixture
def shops():
    return (
        imported(shop("We ship on Monday", "$10"), name="a.warc"),
        imported(shop("We ship on &lt;never&gt;", "$12"), name="b.warc"),
    )


def compared(old, new):
    comparisons.start_comparison(old, new)
    settle()
    return Comparison.objects.get()


def test_pages_come_first_under_the_site_wide_changes(admin_client, admin_user, shops):
    comparison = compared(*shops)
    page = admin_client.get(comparison.get_absolute_url())
    assert "Site-wide changes 1" in words(page)
    assert page.text.index("<mark>&lt;never&gt;</mark>") < page.text.index("<mark>12</mark>")
    assert "Changed 1 Moved 0 Unchanged 4" in words(page)
    assert "1 other URL of this page" in words(page)
    assert "Changed 2" in words(admin_client.get(comparison.get_absolute_url(), {"by": "url"}))

    download = address("upload_changes", comparison.new_id, comparison.pk)
    pages, site = (
        list(csv.DictReader(body(admin_client.get(download, {"by": by})).splitlines(True)))
        for by in ("page", "site")
    )
    assert [json.loads(row["aliases"]) for row in pages] == [[f"{SITE}/0?utm_source=x"]]
    assert [(row["old"], row["pages"]) for row in site] == [("We ship on Monday", "5")]

    api, path = Caller(admin_user), f"/comparisons/{comparison.pk}"
    shown = api.get(path).json()
    assert (shown["counts"]["changed"], shown["page_counts"]["changed"]) == (2, 1)
    assert len(api.everything(f"{path}/changes")) == 6
    assert len(api.everything(f"{path}/changes", by="page", limit=2)) == 5
    assert [row["new"] for row in api.everything(f"{path}/site-changes")] == ["We ship on <never>"]


def test_a_long_bare_list_is_stored_only_by_url(monkeypatch, admin_user, uploads):
    monkeypatch.setattr(comparisons, "MAX_BARE_URLS_BY_PAGE", 0)
    answer = Caller(admin_user).get(f"/comparisons/{compared(*uploads).pk}/changes", by="page")
    assert failure(answer)[0] == 409
    assert set(ChangeList.objects.values_list("by", flat=True)) == {"url"}


def test_the_first_format_opens_by_url_and_can_be_compared_again(admin_client, admin_user, uploads):
    first = compared(*uploads)
    ChangeList.objects.exclude(by="url").delete()
    Comparison.objects.update(format=1, page_counts=None, site_changes=None)
    shown = words(admin_client.get(first.get_absolute_url()))
    assert "Compare again" in shown
    assert "Added 120" in shown
    assert "By page" not in shown
    assert "earlier" in failure(Caller(admin_user).get(f"/comparisons/{first.pk}/site-changes"))[1]
    assert compared(*uploads).page_counts["added"] == 120


def test_text_to_ignore_is_checked_saved_and_applied(admin_client, admin_user, shops):
    first, api = compared(*shops), Caller(admin_user)
    form = address("upload_ignore_text", first.new_id, first.pk)
    refused = admin_client.post(form, {"patterns": "ok\r\n(open"})
    assert "(open is no regular expression" in words(refused)
    for bad in ("(open", "(?au)x", "a\nb"):
        assert failure(api.post("/collections/c/ignored-text", {"patterns": [bad]}))[0] == 422
    assert current().ignored_text == []

    admin_client.post(form, {"patterns": "\\$\\d+\r\n\r\n"})
    settle()
    assert api.get("/collections/c/ignored-text").json() == {"patterns": [r"\$\d+"]}
    second = api.get(f"/comparisons/{Comparison.objects.get().pk}").json()
    assert (second["counts"]["changed"], second["site_changes"], second["current"]) == (0, 1, True)
    found = comparisons.compare_uploads(first.old_id, first.new_id, ignored=["ship on .*"])
    assert found.site_changes(Scope()) == []
    assert {change for change, _ in found.lines(Scope(), False)} == {"unchanged"}

    api.post("/collections/c/ignored-text", {"patterns": []})
    assert not api.get(f"/comparisons/{second['id']}").json()["current"]


def test_an_upload_with_no_urls_is_named(admin_user):
    texts = imported([json.dumps({"id": "one", "text": PROSE})], name="texts.jsonl")
    comparison = comparisons.start_comparison(texts, imported(numbered(2)))
    work_without_pauses()
    assert failure(Caller(admin_user).get(f"/comparisons/{comparison.pk}/changes")) == (
        409,
        "its job failed: texts.jsonl: it has no URLs, and only URLs can be compared",
    )


def test_a_schedule_waits_for_a_mended_pattern_and_writes_site_wide_changes(
    monkeypatch, settings, tmp_path, shops
):
    settings.FILES_ROOT = tmp_path
    schedule = scheduled({"changes": {"folder": "out", "format": "text"}})
    monkeypatch.setattr(ignored_text, "MAX_SECONDS", 0)
    save_ignored_text(current().pk, ["(.|..)+@"])
    assert ran(schedule)[-1].endswith("the pattern (.|..)+@ takes too long")
    save_ignored_text(current().pk, [])
    assert "Site-wide changes: 1." in ran(schedule)
    rows, site = (tmp_path / f"out/c-{n}changes-{shops[1].pk}.txt" for n in ("", "site-"))
    assert rows.read_text() == f"changed\t{SITE}/0\nchanged\t{SITE}/0?utm_source=x\n"
    assert "\tWe ship on Monday\tWe ship on <never>\t" in site.read_text()


def test_texts_with_no_status_are_compared(tmp_path):
    for name, day in (("a.jsonl", "Monday"), ("b.jsonl", "Friday")):
        texts = {"/1": f"The shop opens on {day}.", "/2": PROSE}
        lines = (json.dumps({"url": SITE + path, "text": text}) for path, text in texts.items())
        (tmp_path / name).write_text("\n".join(lines))
        imported((tmp_path / name).read_bytes(), name=name)
    printed = dedupsite("compare", tmp_path / "a.jsonl", tmp_path / "b.jsonl").stdout
    assert [json.loads(line)["change"] for line in printed.splitlines()] == ["changed", "unchanged"]
    assert dedupsite("compare", "--collection=c", "a.jsonl", "b.jsonl").stdout == printed
