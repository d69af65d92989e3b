"""A WARC file whose captures are shared with other processes reads as it does in one."""

import gzip
import io
import os
import signal

import psutil
import pytest

from dedupsite.dedup.parallel.capture_helpers import ForkedHelpers
from dedupsite.readers import InputError, Reading, read_batches, read_folder
from dedupsite.readers.formats import warc_runs
from tests.readers.formats.test_captures import record, response
from tests.readers.reading import zip_of
from tests.support.crawls import site, warc

PAGES = warc(site(30))
BINARY = response(b"\0\1\2" * 99)
SHORT = response(b"<p>short").replace(b"Content-Length: ", b"Content-Length: 0")[:-4] + b"x\r\n\r\n"
POST = record("request", b"POST /a HTTP/1.1\r\n\r\nq=1") + b"\r\n\r\n" + response()
PACKED = response(gzip.compress(b"<p>" + b"a " * 5000), "Content-Encoding: gzip")
CONTENTS = {
    "warnings": PAGES + BINARY + SHORT + POST + BINARY + PAGES,
    "other order": PAGES + SHORT + BINARY + PAGES,
    "cut short": (PAGES + BINARY + PAGES)[:-200],
    "damaged": PAGES + BINARY + b"WARC/1.0\r\nContent-Length: x\r\n\r\n" + PAGES,
    "cut gzip": gzip.compress(PAGES * 2)[:-99],
    "no responses": (record("request", b"GET / HTTP/1.1\r\n\r\n") + b"\r\n\r\n") * 50,
    "zip": zip_of({"a.warc": PAGES + BINARY, "b.txt": "https://a.org/", "c.warc": SHORT + PAGES}),
    "over the allowance": PAGES + PACKED * 40,
}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(ForkedHelpers, "run_bytes", 3000)
    monkeypatch.setenv("DEDUPSITE_MAX_UNPACKED_BYTES", "300000")


def outcome(content, helpers=None):
    found, reading = [], Reading()
    try:
        found.extend(
            read_batches(io.BytesIO(content), None, reading, helpers=helpers, responses=True)
        )
    except InputError as error:
        found.append(error.args)
    return found, reading


@pytest.mark.parametrize("name", CONTENTS)
def test_records_warnings_and_errors_are_the_same(name):
    children, expected = psutil.Process().children(), outcome(CONTENTS[name])
    with ForkedHelpers(2) as helpers:
        assert outcome(CONTENTS[name], helpers) == expected
    assert psutil.Process().children() == children


def test_the_cases_have_the_faults_that_they_are_named_for():
    assert ["binary" in each for each in outcome(CONTENTS["warnings"])[1].warnings] == [True, False]
    assert "unpacks to more" in outcome(CONTENTS["over the allowance"])[0][-1][0]


def test_each_capture_of_a_folder_is_read_once_and_not_all_by_one_process(tmp_path, monkeypatch):
    def noting(number, *rest):
        os.write(log, b"%d\n" % os.getpid())
        return capture_record(number, *rest)

    (folder := tmp_path / "crawls").mkdir()
    for name in "ab":
        (folder / f"{name}.warc").write_bytes(PAGES)
    expected = list(read_folder(str(folder)))
    capture_record = warc_runs.capture_record
    monkeypatch.setattr(warc_runs, "capture_record", noting)
    log = os.open(tmp_path / "log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    with ForkedHelpers(1) as helpers:
        assert list(read_folder(str(folder), helpers=helpers)) == expected
    os.close(log)
    readers = (tmp_path / "log").read_text().split()
    assert (len(readers), len(set(readers))) == (sum(map(len, expected)), 2)


def test_a_run_that_unpacks_to_much_is_finished_in_its_turn(monkeypatch):
    monkeypatch.setattr(warc_runs, "_MAX_RESULT_BYTES", 1)
    with ForkedHelpers(1) as helpers:
        assert outcome(PAGES + PACKED * 5, helpers) == outcome(PAGES + PACKED * 5)


@pytest.mark.slow
def test_runs_and_results_that_are_larger_than_a_pipe_do_not_block():
    content = PAGES + b"".join(response(b"%d " % n * 700_000, media="text/plain") for n in range(9))
    with ForkedHelpers(1) as helpers:
        assert outcome(content, helpers) == outcome(content)


def test_a_helper_that_dies_is_an_error(monkeypatch):
    def dying(run, parent=os.getpid(), results_of=warc_runs.results_of):  # noqa: B008
        return results_of(run) if os.getpid() == parent else os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(warc_runs, "results_of", dying)
    with ForkedHelpers(1) as helpers, pytest.raises(ChildProcessError):
        outcome(PAGES, helpers)


def test_a_few_pages_start_no_process(monkeypatch):
    monkeypatch.delattr(os, "fork")
    with ForkedHelpers(1) as helpers:
        assert outcome(response() * 5, helpers) == outcome(response() * 5)
