import pytest

from dedupsite.jobs.control import enqueue
from dedupsite.jobs.kinds import KINDS, Kind


@pytest.fixture
def job_of(transactional_db, monkeypatch):
    """Queue a job that runs the given function."""

    def make(function, after=None, **kind):
        name = f"test {len(KINDS)}"
        monkeypatch.setitem(KINDS, name, Kind(function, **kind))
        return enqueue(name, "subject", {}, after=after)

    return make
