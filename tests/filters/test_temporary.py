import os

import pytest

from dedupsite.jobs.models import Job
from filters.temporary import temporary_file
from tests.support.texts import article, lines_of
from tests.support.uploads import analyzed


@pytest.fixture
def _full_folder(monkeypatch):
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: open("/dev/full", "r+b", 0))  # noqa: SIM115


@pytest.mark.usefixtures("_full_folder")
def test_a_full_data_folder_is_named_with_its_own_variable():
    cause = "/data cannot be written: No space left.*DEDUPSITE_HOME"
    with pytest.raises(OSError, match=cause), temporary_file("/data") as file:
        file.write(b"a")


@pytest.mark.slow
@pytest.mark.usefixtures("_full_folder", "transactional_db")
def test_a_job_names_a_full_temporary_folder(monkeypatch):
    monkeypatch.setattr("dedupsite.jobs.execution._release_after_error", _fail_at_once)
    rows = [{"url": f"https://example.com/{n}", "html": f"<p>{article(n, 99)}"} for n in range(9)]
    analyzed(lines_of(row | {"status": 200} for row in rows))
    assert any("set TMPDIR" in job.message for job in Job.objects.all())


def _fail_at_once(lease, message):
    lease.update(state="failed", message=message, token="")
