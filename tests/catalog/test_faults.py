"""Full disks, cut uploads and broken commits, one at a time. The drill has them at random."""

import os
import socket
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import IntegrityError, OperationalError, transaction

from dedupsite.catalog.exports.downloads import delete_export, start_export
from dedupsite.catalog.exports.tables import table_of
from dedupsite.catalog.models import Export, Rejection, Upload
from dedupsite.db import bulk
from dedupsite.db.transactions import pipelined
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.models import Job
from tests.support.api import Caller, failure
from tests.support.commands import dedupsite
from tests.support.pages import address
from tests.support.schedules import work_without_pauses
from tests.support.uploads import analyzed, current, imported, numbered

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.fixture(autouse=True)
def storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


def stored(folder):
    return [f"{folder}/{path.name}" for path in Path(settings.MEDIA_ROOT, folder).glob("*")]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_an_upload_to_a_full_disk_says_so_and_stores_nothing(admin_client, admin_user, monkeypatch):
    def on_a_full_disk(**_):
        return open("/dev/full", "w+b")

    def form():
        return {"collection": "c", "file": SimpleUploadedFile("a.txt", b"https://a.org/\n" * 9999)}

    imported(numbered(1))
    monkeypatch.setattr("django.core.files.temp.NamedTemporaryFile", on_a_full_disk)
    page = admin_client.post(address("upload_add"), form())
    assert (page.status_code, "disk is full" in page.text) == (507, True)
    answer = Caller(admin_user).call("post", "/collections/c/uploads", form())
    assert failure(answer) == (507, "the server's disk is full, so nothing was stored")
    assert Upload.objects.count() == len(stored("uploads")) == 1


def test_a_save_that_fails_midway_leaves_no_part():
    class Failing(ContentFile):
        def chunks(self):
            yield b"a start"
            raise OSError("no more")

    with pytest.raises(OSError, match="no more"):
        default_storage.save("uploads/a", Failing(b""))
    assert stored("uploads") == []


@pytest.mark.embedded
def test_a_form_that_is_cut_off_is_refused_and_leaves_no_file(processes):
    _, site = processes.serve()
    own = {"DEDUPSITE_HOME": str(processes.home), "DATABASE_URL": ""}
    token = dedupsite("token", "create", "admin", **own).stdout.strip()
    dedupsite("dedup", "-", "--collection=c", stdin="https://a.org/", **own)
    part = "--b\r\nContent-Disposition: form-data; name={}\r\n\r\n{}\r\n".format
    body = (
        part("file; filename=a.txt", "/page\n" * 30_000)
        + part("base", "https://a.org/shop/")
        + "--b--\r\n"
    )

    def status(sent):
        with socket.create_connection((urlsplit(site).hostname, urlsplit(site).port)) as server:
            server.sendall(
                "POST /api/v1/collections/c/uploads HTTP/1.1\r\nHost: localhost\r\n"
                f"Authorization: Bearer {token}\r\nContent-Length: {len(body)}\r\n"
                f"Content-Type: multipart/form-data; boundary=b\r\n\r\n{sent}".encode()
            )
            server.shutdown(socket.SHUT_WR)
            return server.recv(12)[-3:]

    cuts = [body[:150_000], body[: body.index("/shop")], body]
    assert list(map(status, cuts)) == [b"400", b"400", b"202"]
    assert list(processes.home.glob("*.upload*")) == []


def test_an_upload_deletes_the_parts_that_a_killed_server_left(admin_client, settings, tmp_path):
    folder = settings.FILE_UPLOAD_TEMP_DIR = tmp_path / "home"
    folder.mkdir()
    dead = {"tmpa1b2c3d_.upload.txt": 25, "tmpe5f6g7h8.upload": 900}
    others = {"tmp12345678.upload.txt": 23, "my.upload.txt": 900, "tmp12345678.uploaded": 900}
    for name, hours in (dead | others).items():
        (folder / name).touch()
        os.utime(folder / name, (time.time() - hours * 3600,) * 2)
    imported(numbered(1))
    form = {"collection": "c", "file": SimpleUploadedFile("a.txt", b"https://a.org/\n")}
    admin_client.post(address("upload_add"), form)
    assert Upload.objects.count() == 2
    assert {path.name for path in folder.iterdir()} == set(others)


def export_that_breaks(user, when):
    """Start an export whose first attempt ends in an error after the step that `when` picks."""
    analyzed(numbered(3))
    export = start_export(table_of(current(), None, "kept"), "text", user)

    def break_off(job):
        if when(job):
            raise OperationalError("the reply was lost")

    run_job(export.job_id, break_off)
    assert Job.objects.get(pk=export.job_id).state == "waiting"
    return Export.objects.get()


def test_an_export_whose_last_commit_was_not_confirmed_keeps_its_file(admin_user):
    export_that_breaks(admin_user, lambda _: Export.objects.get().file)
    work_without_pauses()
    assert Export.objects.get().file.read().decode().split() == numbered(3)


@pytest.mark.parametrize("retried", [True, False], ids=["retried", "deleted"])
def test_what_a_dead_export_left_in_the_storage_goes(admin_user, retried):
    export = export_that_breaks(admin_user, lambda job: job.position)
    default_storage.save(export.job.position["file"], ContentFile(b"https://a.or"))
    if retried:
        work_without_pauses()
    else:
        delete_export(export)
    assert stored("exports") == [export.file.name for export in Export.objects.all()]


def test_a_pipeline_keeps_its_order_and_stops_at_the_first_failure():
    def send(*places):
        for place in places:
            bulk.insert(Rejection, 1, "place reason", [(place, "'%s\\😀")])

    with transaction.atomic(), pipelined():
        send(*range(50))
        assert list(Rejection.objects.values_list("reason", flat=True)) == ["'%s\\😀"] * 50
    with transaction.atomic():
        with pytest.raises(IntegrityError), pipelined():
            send(50, 0, 51)
        assert Rejection.objects.latest("place").place == 50
