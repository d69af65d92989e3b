"""No command, route, page or schedule hands over a list that a job is still working on."""

import errno
import gzip

import pytest
from django.urls import reverse

from dedupsite.api.answers import record
from dedupsite.catalog.exports.downloads import start_export
from dedupsite.catalog.exports.readiness import NotReady, Outdated
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.exports.writers import export_pieces
from dedupsite.catalog.models import Export
from dedupsite.catalog.records.forget import forget_url
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.control import cancel
from dedupsite.jobs.execution import MAX_STALLS, run_job
from dedupsite.jobs.models import Job
from dedupsite.jobs.schedules.runs import run_now
from dedupsite.review.decisions import undo as undoing
from dedupsite.review.models import Decision
from filters.rules import Rules
from tests.support.api import Caller
from tests.support.commands import dedupsite
from tests.support.pages import address, body, started, words
from tests.support.review import SITE, clustered, decided, decided_in_bulk, queue, settle
from tests.support.schedules import ran, scheduled, work_without_pauses
from tests.support.uploads import (
    analyzed,
    current,
    imported,
    numbered,
    queued,
    stopped_after_one_step,
)

pytestmark = pytest.mark.usefixtures("transactional_db")
SEARCH = ["/s?q=1", "/s?q=2", "/s?q=3"]


def importing():
    clustered(SEARCH[:2])
    queued([SITE + SEARCH[2]])
    return SEARCH


def removing():
    first = clustered(["/other", SEARCH[0]])
    clustered(SEARCH)
    start_withdrawal(first)
    return SEARCH


def deciding_in_bulk():
    clustered(SEARCH)
    decided_in_bulk()
    return SEARCH[:1]


def undoing_a_large_decision():
    clustered(SEARCH)
    decision = decided(queue()[0])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(undoing, "AT_ONCE", 1)
        undoing.undo(decision, None)
    return SEARCH


def applying_a_policy():
    clustered(SEARCH[:2])
    decided(queue()[0], standing=True)
    imported([SITE + SEARCH[2]])
    return SEARCH[:1]


@pytest.fixture(
    params=[importing, removing, deciding_in_bulk, undoing_a_large_decision, applying_a_policy]
)
def finished_list(request):
    """Leaves a job unfinished, and gives the list as it will be."""
    return "".join(f"{SITE}{path}\n" for path in request.param())


def test_the_command_sees_the_job_through(finished_list):
    result = dedupsite("export", "c")
    assert (result.returncode, result.stdout) == (0, finished_list)
    assert "Waiting for the job" in result.stderr


@pytest.mark.sampled(every=2)
def test_the_sites_downloads_and_exports_wait(finished_list, admin_client):
    pk = current().pk
    links = (
        address("collection_download", pk),
        reverse("admin:review_cluster_export", args=[pk, "csv"]),
    )
    waiting = [admin_client.get(link).url for link in links]
    for page in map(admin_client.get, waiting):
        assert "The list is not complete until" in words(page)
        assert started(admin_client, page) is None
    admin_client.post(address("collection_exports", pk), {"what": "kept", "format": "text"})
    run_job(Export.objects.get().job_id)
    assert not Export.objects.get().file
    work_without_pauses()
    assert (
        body(admin_client.get(address("collection_export", pk, Export.objects.get().pk)))
        == finished_list
    )
    clean, clusters = (started(admin_client, admin_client.get(page)) for page in waiting)
    assert body(clean) == finished_list
    assert body(clusters) == body(admin_client.get(links[1]))


@pytest.mark.sampled(every=2)
def test_the_api_warns_in_its_lists_and_its_export_waits(finished_list, admin_user):
    api = Caller(admin_user)
    for name in ("urls", "clusters"):
        assert "not complete until" in api.get(f"/collections/c/{name}").json()["warning"]
    export = api.post("/collections/c/exports", {}).json()
    run_job(export["job"]["id"])
    assert api.get(f"/exports/{export['id']}/file").status_code == 409
    work_without_pauses()
    assert body(api.get(f"/exports/{export['id']}/file")) == finished_list
    for name in ("urls", "clusters"):
        assert "warning" not in api.get(f"/collections/c/{name}").json()


@pytest.mark.sampled(every=2)
def test_a_schedules_export_waits(finished_list, settings, tmp_path):
    settings.FILES_ROOT = tmp_path
    run_now(scheduled({"export": {"folder": "clean", "format": "text"}}).pk)
    run_job(Job.objects.get(kind="schedule").pk)
    assert not (tmp_path / "clean/c.txt").exists()
    work_without_pauses()
    assert (tmp_path / "clean/c.txt").read_text() == finished_list


def test_similar_waits_for_a_queued_upload():
    importing()
    assert dedupsite("similar", "--collection=c", "--keep=9").stdout.count("\n") == 3


def test_a_list_that_lacks_part_of_an_upload_says_so(admin_client, admin_user, settings, tmp_path):
    upload = stopped_after_one_step(numbered(12_000))
    settle()
    for words_ in (["export", "c"], ["export", "c", "--upload", upload.pk]):
        result = dedupsite(*words_)
        assert (result.returncode, result.stdout.split()) == (3, numbered(upload.new))
        assert "the list is not whole: upload" in result.stderr
    download = admin_client.get(address("collection_download", upload.collection_id))
    assert "c-partial.txt" in download["Content-Disposition"]
    api = Caller(admin_user)
    assert api.post("/collections/c/exports", {}).json()["partial"]
    assert "not whole" in api.get("/collections/c/urls").json()["warning"]
    settings.FILES_ROOT = tmp_path
    state, *said = ran(scheduled({"export": {"folder": "clean", "format": "text"}}))
    assert (state, said[-1]) == (
        "failed",
        "The list is not whole, because partial.txt stopped midway.",
    )


def test_an_import_that_fails_while_the_command_waits_is_named():
    queued(gzip.compress("\n".join(numbered(9)).encode())[:-9], name="cut.gz")
    result = dedupsite("export", "c")
    assert result.returncode == 3
    assert "cut short" in result.stderr


@pytest.mark.parametrize(
    "change",
    [
        lambda: decided(queue()[0]),
        lambda: undoing.undo(Decision.objects.get(), None),
        lambda: forget_url(current().pk, 1),
        lambda: start_withdrawal(current().uploads.get()),
    ],
)
def test_a_change_in_the_middle_of_an_export_fails_it(change):
    clustered([*SEARCH, "/t?a=1", "/t?a=2"])
    decided(queue()[0])
    pieces = export_pieces(table_of(current(), None, "kept"), "text")
    change()
    with pytest.raises(Outdated):
        list(pieces)


def test_an_upload_that_begins_during_an_export_is_left_out_whole():
    analyzed(numbered(2))
    pieces = export_pieces(table_of(current(), None, "kept"), "text")
    listed = []
    run_job(queued(numbered(12_000)).job_id, lambda _: listed.extend(pieces))
    assert b"".join(listed).decode().split() == numbered(2)


def test_a_job_whose_collection_changes_starts_again(admin_user, monkeypatch):
    clustered(SEARCH)
    export = start_export(table_of(current(), None, "kept"), "text", admin_user)
    monkeypatch.setattr("dedupsite.jobs.lease._REPORT_SECONDS", 0)
    run_job(export.job_id, lambda _: decided(queue()[0]))
    assert "starts again" in Export.objects.get().job.message
    work_without_pauses()
    assert Export.objects.get().file.read().decode() == f"{SITE}{SEARCH[0]}\n"


@pytest.mark.parametrize("rules", [None, Rules.of("trackers")], ids=["dropped", "respelled"])
def test_a_later_upload_fails_an_export_only_if_it_changes_an_earlier_url(rules):
    analyzed([earlier := f"{SITE}/a?utm_source=x"], rules=rules)
    spared, overtaken = (export_pieces(table_of(current(), None, "kept"), "text") for _ in "ab")
    analyzed([f"{SITE}/other"])
    assert b"".join(spared).decode().split() == [earlier, f"{SITE}/other"]
    analyzed([f"{SITE}/a"])
    with pytest.raises(Outdated):
        list(overtaken)


def test_a_job_starts_again_when_a_later_upload_changes_an_earlier_url(admin_user, monkeypatch):
    analyzed([f"{SITE}/a?utm_source=x", f"{SITE}/b"])
    export = start_export(table_of(current(), None, "kept"), "text", admin_user)
    monkeypatch.setattr("dedupsite.jobs.lease._REPORT_SECONDS", 0)
    run_job(export.job_id, lambda _: analyzed([f"{SITE}/a"]))
    export = Export.objects.get()
    assert (bool(export.file), "starts again" in export.job.message) == (False, True)
    work_without_pauses()
    assert Export.objects.get().file.read().decode().split() == [f"{SITE}/b", f"{SITE}/a"]


def test_an_export_fails_with_the_cause_while_the_analysis_keeps_failing(admin_user, monkeypatch):
    def break_down(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def exported():
        export = start_export(table_of(current(), None, "kept"), "text", admin_user)
        work_without_pauses()
        return Export.objects.get(pk=export.pk)

    imported(numbered(2))
    with monkeypatch.context() as patch:
        patch.setattr("dedupsite.review.analysis.run.follow_stored_redirects", break_down)
        for attempts in (1, 2):  # Each export has it tried once more.
            export = exported()
            assert (export.job.state, bool(export.file)) == ("failed", False)
            assert export.job.message == (
                "the pages could not be judged: OSError: No space left on device"
            )
            assert Job.objects.filter(kind="analyze", state="failed").count() == attempts
    assert exported().file.read().decode().split() == numbered(2)


def test_the_command_prints_no_list_when_the_analysis_fails():
    imported(numbered(2))
    Job.objects.filter(kind="analyze").update(stalls=MAX_STALLS)
    result = dedupsite("export", "c")
    assert (result.returncode, result.stdout) == (1, "")
    assert "the pages could not be judged: its worker died" in result.stderr


def test_only_the_apis_earlier_urls_hold_an_export_up(admin_user):
    applying_a_policy()
    settle()
    export = start_export(table_of(current(), None, "kept"), "text", admin_user)
    record(current(), [f"{SITE}/other"])
    run_job(export.job_id)
    assert Export.objects.get().file.read().decode().split() == [SITE + SEARCH[0]]
    with pytest.raises(NotReady, match="judged"):
        export_pieces(table_of(current(), None, "kept"), "text")


def test_the_apis_earlier_urls_hold_it_up_if_their_analysis_stopped(admin_user):
    analyzed(numbered(1))
    record(current(), numbered(2))
    cancel(Job.objects.filter(kind="analyze").latest("pk"))
    export = start_export(table_of(current(), None, "kept"), "text", admin_user)
    record(current(), numbered(3))
    run_job(export.job_id)
    work_without_pauses()
    assert Export.objects.get().file.read().decode().split() == numbered(3)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_text("h")])
def test_an_export_whose_file_is_gone_or_cut_is_not_found(
    admin_client, admin_user, settings, damage
):
    imported(numbered(2))
    pk = start_export(table_of(current(), None, "kept"), "text", admin_user).pk
    settle()
    damage(settings.MEDIA_ROOT / Export.objects.get().file.name)
    page = admin_client.get(address("collection_export", current().pk, pk))
    for response in (page, Caller(admin_user).get(f"/exports/{pk}/file")):
        assert response.status_code == 404
        assert "no longer in the file storage" in response.text
