import os
import sys
import time
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.urls import reverse
from django.utils import timezone

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.exports.downloads import start_export
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import Export, Host, TakenFile, Upload
from dedupsite.catalog.scheduled import clear as clearing
from dedupsite.catalog.scheduled import writing
from dedupsite.jobs.control import dismiss, retry
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job, Schedule
from dedupsite.jobs.schedules.runs import run_now
from dedupsite.review import requests as scheduling
from tests.support.pages import words
from tests.support.review import SITE, clustered, decided, kept_paths, queue, settle
from tests.support.schedules import ran, scheduled, work_without_pauses
from tests.support.uploads import counts, current, imported, kept, numbered, stopped_after_one_step

pytestmark = pytest.mark.usefixtures("transactional_db")

IMPORT = {"import": {"folder": "in"}}
LONG_AGO = timezone.now() - timedelta(days=31)


@pytest.fixture(autouse=True)
def inbox(settings, tmp_path):
    settings.FILES_ROOT, settings.INBOX_SETTLE_SECONDS = tmp_path / "root", 0
    (tmp_path / "root/in/deep").mkdir(parents=True)
    return tmp_path / "root/in"


def test_each_file_is_imported_once_and_again_only_when_its_content_changes(inbox, tmp_path):
    schedule = scheduled(IMPORT)
    for name in ("a.txt", "deep/b.txt", ".hidden", "c.txt.part", "../../outside"):
        (inbox / name).write_text(f"{SITE}/{name}")
    (inbox / "link.txt").symlink_to(tmp_path / "outside")
    os.mkfifo(inbox / "pipe")
    assert ran(schedule) == ("done", "Files imported: 2. New records: 2.")
    os.utime(inbox / "a.txt", (1, 1))
    assert ran(schedule) == ("done", "Files imported: 0. New records: 0.")
    (inbox / "a.txt").write_text(f"{SITE}/tomorrow")
    assert ran(schedule) == ("done", "Files imported: 1. New records: 1.")
    assert kept_paths() == ["/a.txt", "/deep/b.txt", "/tomorrow"]


def test_a_file_that_grows_while_it_is_watched_is_left_for_the_next_run(inbox, settings):
    schedule, settings.INBOX_SETTLE_SECONDS = scheduled(IMPORT), 60
    (inbox / "a.txt").write_text(f"{SITE}/hal")
    run_now(schedule.pk)
    run_job(Schedule.objects.get().job_id)
    assert Schedule.objects.get().job.message == "Making sure that the new files are whole."
    (inbox / "a.txt").write_text(f"{SITE}/half")
    settings.INBOX_SETTLE_SECONDS = 0
    work_without_pauses()
    assert kept_paths() == []
    ran(schedule)
    assert kept_paths() == ["/half"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_a_file_whose_writer_has_stalled_is_left_too(inbox):
    schedule = scheduled(IMPORT)
    with (inbox / "a.txt").open("w") as file:
        print(f"{SITE}/a", file=file, flush=True)
        assert ran(schedule)[2] == "Files left for the next run: 1."
    assert ran(schedule) == ("done", "Files imported: 1. New records: 1.")


@pytest.mark.parametrize("doubt", ["half a line", "a writer cannot be seen"])
def test_a_file_that_may_be_unfinished_must_rest_for_longer(inbox, settings, monkeypatch, doubt):
    schedule, settings.INBOX_SETTLE_SECONDS = scheduled(IMPORT), 0.01
    monkeypatch.setattr(writing, "DOUBT_FACTOR", 60_000)
    monkeypatch.setattr(writing, "_is_local", lambda _: doubt == "half a line")
    (inbox / "a.txt").write_text(f"{SITE}/a" if doubt == "half a line" else f"{SITE}/a\n")
    assert run_now(schedule.pk)
    job = Schedule.objects.get(pk=schedule.pk).job
    for _ in range(2):
        Job.objects.update(held_until=None)
        run_job(job.pk)
        time.sleep(0.02)
    assert (Job.objects.unfinished().get(), Upload.objects.count()) == (job, 0)
    monkeypatch.setattr(writing, "DOUBT_FACTOR", 1)
    work_without_pauses()
    assert kept_paths() == ["/a"]


def test_the_import_of_half_a_line_is_replaced_when_the_rest_comes(inbox):
    schedule = scheduled(IMPORT)
    for text in (f"{SITE}/a\n{SITE}/hal", "f\n", f"{SITE}/b\n"):
        with (inbox / "a.txt").open("a") as file:
            file.write(text)
        assert ran(schedule)[0] == "done"
    assert (kept_paths(), Upload.objects.count()) == (["/a", "/half", "/b"], 2)


def test_a_bad_file_is_named_and_fails_the_run_while_the_rest_goes_on(inbox, settings):
    settings.MAX_UPLOAD_BYTES = 100
    (inbox / "good.txt").write_text(f"{SITE}/a")
    (inbox / "large.txt").write_text(f"{SITE}/{'a' * 100}")
    (inbox / "two.csv").write_text(f"from,to\n{SITE}/a,{SITE}/b")
    state, *said = ran(scheduled(IMPORT | {"export": {"folder": "out", "format": "text"}}))
    assert state == "failed"
    assert [line.split(":")[0] for line in said] == [
        "Files imported",
        "large.txt was not imported",
        "two.csv was not imported",
        "Exported to out/c.txt.",
    ]
    assert [(p.name, p.read_text()) for p in (inbox / "../out").iterdir()] == [
        ("c.txt", f"{SITE}/a\n")
    ]


def test_a_folder_that_has_become_a_link_out_of_the_root_is_refused(inbox, tmp_path):
    (inbox / "../out").symlink_to(tmp_path)
    state, said = ran(scheduled({"export": {"folder": "out", "format": "text"}}))
    assert (state, said) == (
        "failed",
        "Nothing was exported to out: it is outside DEDUPSITE_FILES_ROOT",
    )
    assert not (tmp_path / "c.txt").exists()


@pytest.mark.parametrize("one_by_one", [0, 500])
def test_only_urls_that_have_not_been_seen_lately_are_forgotten(monkeypatch, one_by_one):
    monkeypatch.setattr(clearing, "PLACES_A_STEP", 2)
    monkeypatch.setattr(scheduling, "MAX_MOVED_ONE_BY_ONE", one_by_one)
    clustered(["/item/1", "/item/2", "/old", "/old", "/item/3"])
    decided(queue()[0])
    Upload.objects.update(created_at=LONG_AGO, finished_at=LONG_AGO)
    clustered(["/item/2", "/item/3", "/new"])
    assert ran(scheduled({"forget": {"days": 30}})) == ("done", "URLs forgotten: 2.")
    assert kept_paths() == ["/item/2", "/item/3", "/new"]
    assert (current().kept, [(c.size, c.kept) for c in queue()]) == (3, [(2, 2)])
    assert list(Host.objects.values_list("urls", "duplicates")) == [(3, 2)]
    assert counts(imported([f"{SITE}/old"])) == (1, 0, 0)


def test_old_exports_and_jobs_go_but_a_partial_upload_can_still_be_resumed(
    admin_client, admin_user
):
    done, partial = imported(numbered(3)), stopped_after_one_step(numbered(12_000))
    export = start_export(table_of(current(), None, "rejections"), "text", admin_user)
    run_job(export.job_id)
    Job.objects.filter(kind="analyze").update(state="done")
    export.refresh_from_db()
    Export.objects.update(created_at=LONG_AGO)
    Job.objects.update(finished_at=LONG_AGO)
    schedule = scheduled({"clear": {"days": 30}})
    assert ran(schedule) == ("done", "Exports cleared: 1. Job records: 3.")
    assert not export.file.storage.exists(export.file.name)
    assert set(Job.objects.all()) == {partial.job, Schedule.objects.get().job}
    assert admin_client.get(done.get_absolute_url()).status_code == 200
    assert kept(current(), done) == numbered(3)


def test_a_collections_schedules_go_with_it(inbox):
    (inbox / "a.txt").write_text(f"{SITE}/a")
    ran(scheduled(IMPORT))
    start_deletion(current())
    settle()
    assert (Schedule.objects.count(), TakenFile.objects.count()) == (0, 0)


def test_a_scheduled_sitemap_has_a_file_for_each_host(inbox):
    imported(["url,status", "https://a.example/,200", "https://b.example/,200"])
    schedule = scheduled({"export": {"folder": "out", "format": "sitemap"}})
    assert "URLs in the sitemap: 2 of 2" in " ".join(ran(schedule))
    files = {file.name: file.read_text() for file in (inbox.parent / "out").iterdir()}
    assert "<loc>https://a.example/</loc>" in files.pop(f"{current().name}.xml")
    assert list(files) == [f"{current().name}-b.example_https.xml"]


@pytest.mark.parametrize("cure", ["replaced", "deleted", "dismissed"])
def test_a_retry_fails_again_while_a_file_is_unreadable_and_exports_no_empty_list(inbox, cure):
    (inbox / "two.csv").write_text(f"from,to\n{SITE}/a,{SITE}/b\n")
    schedule = scheduled(IMPORT | {"export": {"folder": "out", "format": "text"}})
    assert ran(schedule)[-1] == "Nothing was exported to out: nothing has been imported"
    assert retry(Schedule.objects.get().job)
    work_without_pauses()
    again = Schedule.objects.get().job
    assert (again.state, "two.csv was not imported" in again.message) == ("failed", True)
    assert not (inbox / "../out/c.txt").exists()
    if cure == "replaced":
        (inbox / "two.csv").write_text(f"url\n{SITE}/a\n")
    elif cure == "deleted":
        (inbox / "two.csv").unlink()
    else:
        dismiss(Upload.objects.get().job)
    assert ran(schedule)[0] == "done"


def saved(client, task, **options):
    form = {"name": "n", "cron": "@daily", "time_zone": "UTC", "enabled": "on", task: "on"}
    form |= {f"{task}-{name}": value for name, value in options.items()}
    form["collection_id"] = get_or_create_collection("c").pk
    return words(client.post(reverse("admin:jobs_schedule_add"), form, follow=True))


@pytest.mark.parametrize("task", ["export", "changes"])
def test_a_schedule_cannot_overwrite_anothers_file_with_another_list(admin_client, task):
    own, refusal = {"folder": "out", "format": "csv"}, "“nightly” writes another list to the same"
    first, narrow = scheduled({task: own}), {"scope-match": "/a"}
    assert refusal in saved(admin_client, task, folder="./out/", format="csv", **narrow)
    for options in (own, own | narrow | {"folder": "other"}, own | narrow | {"format": "jsonl"}):
        assert "added successfully" in saved(admin_client, task, **options)
    stored = scheduled({task: own | {"scope": {"match": ["/a"]}}})
    state, said = ran(stored)
    assert (state, refusal in said, ran(first)[0]) == ("failed", True, "done")


def test_saving_a_schedule_creates_its_inbox_and_says_where_it_is(admin_client, inbox):
    assert f"Under {inbox.parent} " in words(admin_client.get(reverse("admin:jobs_schedule_add")))
    said = saved(admin_client, "import", folder="shop/new")
    assert f"Put the files to import into {inbox.parent}/shop/new." in said
    assert f"Import new files {inbox.parent}/shop/new" in said
    assert (inbox / "../shop/new").is_dir()
    (inbox / "file").touch()
    assert "could not be created: File exists" in saved(admin_client, "import", folder="in/file")


@pytest.mark.parametrize(
    ("task", "lacking"),
    [
        ("import", "add_upload"),
        ("forget", "forget_record"),
        ("export", "view_record"),
        ("changes", "view_record"),
        ("send", "control_crawlqueue"),
        ("clear", "change_collection"),
    ],
)
def test_a_schedule_is_no_way_around_a_permission(client, task, lacking):
    user = User.objects.create_user("tried", is_staff=True)
    user.user_permissions.set(Permission.objects.exclude(codename=lacking))
    client.force_login(user)
    assert "You lack the permission" in saved(client, task, folder="x", format="csv", days=1)
    assert not Schedule.objects.exists()
