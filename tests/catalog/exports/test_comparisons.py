import csv
import json

import pytest

from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.exports import comparisons
from dedupsite.catalog.models import ChangeList, Comparison
from dedupsite.catalog.records import forget_url
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.models import Schedule
from filters.rules import Rules
from tests.support.api import Caller, failure
from tests.support.commands import dedupsite
from tests.support.crawls import PROSE, fetch, warc
from tests.support.pages import address, body, link, words
from tests.support.review import settle
from tests.support.schedules import ran, scheduled
from tests.support.uploads import current, imported, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture
def uploads(monkeypatch):
    monkeypatch.setattr(comparisons, "_CHARACTERS_A_LIST", 2000)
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
