import csv
import io
import json
import re
from dataclasses import asdict

import pytest
from django.contrib.auth.models import Group
from openpyxl import load_workbook

from dedupsite.catalog import exports
from dedupsite.catalog.deletion import start_deletion
from dedupsite.catalog.exports import maps
from dedupsite.catalog.models import MapCorrection, MappedPage, MapTarget, MigrationMap
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.uploads.remove import start_withdrawal
from dedupsite.jobs.control import retry
from dedupsite.jobs.execution import JobFailed
from dedupsite.jobs.workers.runner import work_until_idle
from dedupsite.readers import ReadOptions
from dedupsite.writers import ExportFailed
from filters.rules import Rules
from tests.support.api import Caller, failure, user_with
from tests.support.commands import dedupsite
from tests.support.crawls import SITE, rows
from tests.support.moved_site import NEW_CRAWL, OLD_CRAWL
from tests.support.pages import address, link, words
from tests.support.review import settle
from tests.support.uploads import imported

pytestmark = pytest.mark.usefixtures("transactional_db")
HOST = SITE.removeprefix("https://")
MUG, RED, BLUE = (SITE + path for path in ("/mug.php", "/shop/red-mug", "/shop/blue-mug"))


def made(old, new):
    found = exports.start_map(old, new)
    settle()
    return MigrationMap.objects.get(pk=found.pk)


@pytest.fixture
def found():
    return made(imported(OLD_CRAWL, name="old.jsonl"), imported(NEW_CRAWL, name="new.jsonl"))


def correct(found, url, to, user):
    return exports.correct_move(found, exports.url_key(url), to, user)


def file_of(found, format_name="jsonl"):
    return b"".join(exports.map_file(MigrationMap.objects.get(pk=found.pk), format_name)[0])


def targets(found):
    return {row["from"]: row["to"] for row in map(json.loads, file_of(found).splitlines())}


@pytest.mark.slow
def test_files_uploads_and_downloads_give_the_same_rows(found, admin_user, tmp_path):
    (old := tmp_path / "old.jsonl").write_bytes(OLD_CRAWL)
    (new := tmp_path / "new.jsonl").write_bytes(NEW_CRAWL)
    assert dedupsite("redirects", old, "--to", new).stdout == file_of(found).decode()
    correct(found, MUG, RED, admin_user)
    stored = "redirects", "--collection=c", "old.jsonl", "--to", str(found.new_id)
    for name in ("jsonl", "nginx", "apache"):
        printed = dedupsite(*stored, f"--output-format={name}").stdout
        assert printed == file_of(found, name).decode()
        assert RED in printed
    table = [row[:2] for row in csv.reader(file_of(found, "csv").decode("utf-8-sig").splitlines())]
    assert [MUG, RED] in table
    sheet = load_workbook(io.BytesIO(file_of(found, "xlsx"))).active
    assert [[cell or "" for cell in row[:2]] for row in sheet.values] == table


def test_the_api_lists_corrects_and_undoes(found, admin_user):
    api, path = Caller(admin_user), f"/migration-maps/{found.pk}"
    before = api.get(path).json()["counts"]
    assert (before["doubtful"], before["redirects"], before["rows"]) == (2, 1, 5)
    mug, _ = api.everything(f"{path}/pages", limit=1)
    assert (mug["url"], mug["to"]) == (MUG, None)
    assert {candidate["url"] for candidate in mug["candidates"]} >= {RED, BLUE}

    first = api.post(f"{path}/correct", {"url": MUG, "to": f" {BLUE}?utm_source=x#top"}).json()
    assert (first["to"], first["corrected_by"]) == (BLUE, admin_user.username)
    assert api.post(f"{path}/correct", {"url": MUG, "to": BLUE}).json() == first
    changed = {"doubtful": 1, "corrected": 1, "redirects": 3, "hosts": {HOST: 3}}
    assert api.get(path).json()["counts"] == before | changed
    assert targets(found)[MUG] == targets(found)[f"{MUG}?utm_source=mail"] == BLUE
    assert failure(api.post(f"{path}/undo", {"url": BLUE})) == (422, "the map has no such old page")
    assert api.post(f"{path}/undo", {"url": MUG}).json() == mug
    assert api.get(path).json()["counts"] == before


def test_a_wrong_target_is_refused_with_its_cause(found, admin_user):
    for old, to, cause in [
        (MUG, "/shop/red-mug", "is not a whole URL"),
        (MUG, "", "is not a whole URL"),
        (MUG, "https://example.org/shop/red-mug", "is not in the new upload"),
        (MUG, f"{RED}#/elsewhere", "is not in the new upload"),
        (MUG, f"{SITE}/missing", "gives no page"),
        (MUG, f"{SITE}/red", f"redirects to {RED}, so that would make a chain"),
        (f"{SITE}/about", f"{SITE}/about-us", "would make a loop"),
        (f"{SITE}/about", RED, "the address now gives another page"),
    ]:
        with pytest.raises(exports.WrongCorrection, match=cause):
            correct(found, old, to, admin_user)
    assert not MapCorrection.objects.exists()


@pytest.mark.slow
def test_corrections_outlast_other_rules_and_another_reading(found, admin_user):
    correct(found, MUG, RED, admin_user)
    correct(found, f"{SITE}/story.php", None, admin_user)
    corrected = targets(found)
    assert (corrected[MUG], corrected[f"{SITE}/story.php"]) == (RED, None)
    assert exports.start_map(found.old, found.new).job_id == found.job_id

    start_rekey(found.new.collection_id, Rules.of("aggressive"))
    settle()
    assert not exports.map_is_current(MigrationMap.objects.get())
    assert targets(made(found.old, found.new)) == corrected

    start_withdrawal(found.new, ReadOptions())
    settle()
    with pytest.raises(ExportFailed, match="not ready"):
        correct(found, MUG, BLUE, admin_user)
    assert targets(made(found.old, found.new)) == corrected
    assert MigrationMap.objects.get().counts["corrected"] == 2


@pytest.mark.slow
def test_a_correction_whose_target_has_gone_is_counted_and_not_applied(found, admin_client):
    found.corrections.create(url=MUG, to=f"{SITE}/no-more")
    MigrationMap.objects.update(format=0)
    assert "Make the map again" in words(admin_client.get(found.get_absolute_url()))
    assert targets(made(found.old, found.new))[MUG] is None
    assert "no longer in the uploads: 1." in words(admin_client.get(found.get_absolute_url()))


@pytest.mark.slow
def test_a_job_that_stops_midway_shows_nothing_and_starts_over(found, monkeypatch):
    whole = file_of(found)
    started, _ = exports.map_file(found, "jsonl")
    MigrationMap.objects.update(state="other")

    def fail(*_):
        raise JobFailed("it stops after the pages")

    with monkeypatch.context() as patch:
        patch.setattr(maps._Targets, "rows", fail)
        exports.start_map(found.old, found.new)
        work_until_idle()
    stopped = MigrationMap.objects.get()
    assert MappedPage.objects.exists()
    assert exports.map_counts(stopped) is None
    with pytest.raises(ExportFailed, match="not ready"):
        list(started)
    retry(stopped.job)
    settle()
    assert file_of(found) == whole
    assert asdict(exports.map_counts(MigrationMap.objects.get())) == found.counts


@pytest.mark.slow
@pytest.mark.parametrize("end", ["old", "new", "collection"])
def test_a_map_goes_with_its_upload(found, admin_user, end):
    correct(found, MUG, RED, admin_user)
    if end == "collection":
        start_deletion(found.new.collection)
    else:
        start_withdrawal(getattr(found, end))
    settle()
    assert not any(m.objects.exists() for m in (MigrationMap, MappedPage, MapTarget, MapCorrection))


@pytest.mark.slow
def test_a_press_keeps_the_place_in_a_long_list(client):
    old = imported(rows(*((f"/{n}", {}) for n in range(120))), name="old.jsonl")
    found = made(old, imported(rows(("/home", {})), name="new.jsonl"))
    client.force_login(user := user_with(is_staff=True))
    user.groups.set(Group.objects.filter(name="Viewer"))
    first = client.get(found.get_absolute_url())
    assert "Use this URL" not in words(first)
    user.groups.set(Group.objects.filter(name="Reviewer"))
    second = client.get(link(first, "next"))
    action = re.search(r'action="([^"]*/correct/[^"]*)"', second.text)[1]
    press = {"page": second.context["rows"][3]["key"], "choice": "none"}
    for _ in range(2):
        after = client.post(action, press, follow=True)
    assert after.redirect_chain[0][0].endswith("#page-53")
    assert [row["entry"].number for row in after.context["rows"]] == [*range(50, 101)]
    assert "Doubtful 119 Confident 0 Corrected 1" in words(after)
    assert "at=" not in link(after, "next")
    assert MapCorrection.objects.get().user == user
    assert client.get(address("upload_map", old.pk, found.pk)).status_code == 404
