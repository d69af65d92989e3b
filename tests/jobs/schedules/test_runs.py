from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from dedupsite.catalog.collections import get_or_create_collection
from dedupsite.jobs.models import Heartbeat, Job, Schedule
from dedupsite.jobs.schedules.cron import next_run
from dedupsite.jobs.schedules.runs import run_now, start_due_runs
from tests.support.commands import wait_for
from tests.support.pages import words
from tests.support.review import queue
from tests.support.schedules import scheduled, work_without_pauses
from tests.support.uploads import current

CLEAR = {"clear": {"days": 30}}
FORM = {"name": "n", "cron": "@daily", "time_zone": "Asia/Shanghai", "enabled": "on"}


@pytest.mark.parametrize(
    ("cron", "zone", "after", "expected"),
    [
        ("0 3 * * *", "Asia/Shanghai", "2026-01-01 00:00", "2026-01-01 19:00"),
        ("30 2 * * *", "Europe/Berlin", "2026-03-28 12:00", "2026-03-29 01:00"),  # No such time.
        ("30 2 * * *", "Europe/Berlin", "2026-10-25 00:30", "2026-10-26 01:30"),  # It is twice.
        ("30 2 * * *", "Europe/Berlin", "2026-10-25 01:10", "2026-10-26 01:30"),
    ],
)
def test_a_time_comes_once_a_day_in_its_zone(cron, zone, after, expected):
    start, end = (datetime.fromisoformat(time).replace(tzinfo=UTC) for time in (after, expected))
    assert next_run(cron, zone, start) == end


@pytest.mark.usefixtures("transactional_db")
def test_many_clocks_after_an_outage_start_one_run_and_runs_do_not_overlap():
    schedule = scheduled(CLEAR, "* * * * *")
    Schedule.objects.update(next_run_at=timezone.now() - timedelta(days=3))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: (start_due_runs(), connection.close()), range(6)))
    assert Job.objects.count() == 1
    assert Schedule.objects.get().next_run_at > Job.objects.get().created_at - timedelta(seconds=5)

    Schedule.objects.update(next_run_at=timezone.now() - timedelta(hours=1), cron="0 0 29 2 *")
    start_due_runs()
    assert (run_now(schedule.pk), Job.objects.count()) == (False, 1)
    for _ in range(2):
        work_without_pauses()
        start_due_runs()
    assert list(Job.objects.values_list("state", flat=True)) == ["done", "done"]

    Schedule.objects.update(next_run_at=timezone.now(), enabled=False)
    start_due_runs()
    assert Job.objects.count() == 2


@pytest.mark.usefixtures("transactional_db")
def test_a_schedule_is_edited_and_run_in_the_admin(admin_client):
    chores = {"export": "on", "export-folder": "out", "export-format": "csv", "forget-days": "x"}
    form = FORM | chores | {"collection_id": get_or_create_collection("shop").pk}
    admin_client.post(reverse("admin:jobs_schedule_add"), form)
    schedule = Schedule.objects.get()
    assert schedule.chores == {"export": {"folder": "out", "format": "csv"}}
    edit = admin_client.get(reverse("admin:jobs_schedule_change", args=[schedule.pk]))
    assert edit.context["adminform"].form["export-folder"].value() == "out"

    admin_client.post(reverse("admin:jobs_schedule_run", args=[schedule.pk]))
    work_without_pauses()
    shown = words(admin_client.get(reverse("admin:jobs_schedule_changelist")))
    assert "00:00 Asia/Shanghai Done" in shown
    assert "Exported to out/shop.csv." in shown


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cron": "61 * * * *"}, "not a cron expression"),
        ({"cron": "* * * * * *"}, "five fields"),
        ({"cron": "0 0 30 2 *"}, "never comes"),
        ({"time_zone": "../etc"}, "valid choice"),
        ({"import": ""}, "Tick at least one"),
        ({"collection_id": ""}, "needs a collection"),
        ({"import-folder": ""}, "required"),
        ({"import-folder": "../files"}, "inside the files root"),
        ({"import-folder": "/etc"}, "inside the files root"),
        ({"export": "on", "export-folder": "in/out", "export-format": "csv"}, "imported again"),
    ],
)
@pytest.mark.django_db
def test_a_bad_schedule_is_refused_with_its_cause(client, django_user_model, change, cause):
    client.force_login(django_user_model.objects.create_superuser("root"))
    form = FORM | {"import": "on", "import-folder": "in"}
    form |= {"collection_id": get_or_create_collection("c").pk} | change
    assert cause in words(client.post(reverse("admin:jobs_schedule_add"), form))
    assert not Schedule.objects.exists()


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("clock", ["runner", pytest.param("beats", marks=pytest.mark.server)])
def test_a_file_in_the_inbox_is_imported_clustered_and_exported_once_with_no_click(
    clock, processes, tmp_path, request
):
    variables = {"DEDUPSITE_FILES_ROOT": str(tmp_path), "DEDUPSITE_INBOX_SETTLE_SECONDS": "1"}
    if clock == "beats":
        variables["REDIS_URL"] = request.getfixturevalue("redis_server").url
        processes.celery("worker", "--concurrency=1", "--without-mingle", **variables)
        for _ in range(2):
            processes.celery("beat", **variables)
    else:
        processes.start("dedupsite", "work", **variables)
    roles = ["beat", "beat", "celery"] if clock == "beats" else ["runner"]
    wait_for(lambda: sorted(Heartbeat.objects.values_list("role", flat=True)) == roles)

    urls = ["https://example.com/item/1", "https://example.com/item/2"]
    (tmp_path / "in").mkdir()
    (tmp_path / "in/crawl.txt").write_text("\n".join(urls * 2) + "\n")
    out = {"folder": "out", "format": "text"}
    scheduled({"import": {"folder": "in"}, "cluster": {}, "export": out}, "0 0 29 2 *")
    wait_for(Job.objects.filter(kind="schedule", state="done").exists)
    assert (tmp_path / "out/c.txt").read_text().split() == urls
    assert [cluster.size for cluster in queue()] == [2]
    assert (Job.objects.filter(kind="schedule").count(), current().records) == (1, 4)
