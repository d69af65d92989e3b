import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import termios

import pytest

from dedupsite.catalog.models import Upload
from dedupsite.cli.common.inputs import batches_of
from dedupsite.jobs.models import Job
from dedupsite.readers import ReadOptions
from tests.support.commands import PYTHON, dedupsite, environment, wait_for
from tests.support.uploads import numbered

MONDAY = "https://example.com/中?a=1&b=2\n\njavascript:;\nhttps://example.com/中?b=2&a=1\n"
TUESDAY = "HTTPS://example.com/new\nhttps://example.com/中?a=1&b=2\n"
NEW = "https://example.com/中?a=1&b=2\nHTTPS://example.com/new\n"


@pytest.fixture(autouse=True)
def _lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "monday.txt").write_text(MONDAY, "utf-8")
    (tmp_path / "long.txt").write_text("\n".join(numbered(200_000)))


def test_memory_and_a_collection_give_the_same_output_and_report(transactional_db, tmp_path):
    words = ["dedup", "monday.txt", "-", "--report"]
    memory = dedupsite(*words, "a.jsonl", stdin=TUESDAY, LC_ALL="C")
    stored = dedupsite(*words, "b.jsonl", "--collection", "c", stdin=TUESDAY)
    assert memory.stdout == stored.stdout == NEW
    assert memory.stderr == stored.stderr
    assert memory.stderr.splitlines() == [
        "monday.txt, line 3: the scheme is not http, https, ftp, ws or wss",
        "5 records: 2 new, 2 duplicate, 1 rejected",
    ]
    report = (tmp_path / "a.jsonl").read_text("utf-8")
    assert report == (tmp_path / "b.jsonl").read_text("utf-8")
    rows = [json.loads(line) for line in report.splitlines()]
    assert [row["status"] for row in rows] == ["new", "rejected", "duplicate", "new", "duplicate"]
    assert rows[2] == {
        "file": "monday.txt",
        "line": 4,
        "url": "https://example.com/中?b=2&a=1",
        "status": "duplicate",
        "canonical": "https://example.com/%E4%B8%AD?a=1&b=2",
        "first": {"file": "monday.txt", "line": 1, "url": "https://example.com/中?a=1&b=2"},
        "reason": "parameter order",
    }


def test_background_only_queues_and_work_finishes_in_order(transactional_db):
    result = dedupsite("dedup", "monday.txt", "-", "--collection=c", "--background", stdin=TUESDAY)
    assert (result.returncode, result.stdout) == (0, "")
    assert json.loads(dedupsite("stats", "c").stdout)["unfinished_uploads"] == 2
    assert dedupsite("work", "--until-idle").returncode == 0
    stats = json.loads(dedupsite("stats", "c").stdout)
    assert [stats[name] for name in ("records", "new", "duplicate", "rejected")] == [5, 2, 2, 1]
    assert dedupsite("export", "c").stdout == NEW


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("dedup monday.txt missing.txt", "missing.txt: No such file"),
        ("dedup -", "stdin: the file is empty"),
        ("dedup monday.txt --report monday.txt", "would overwrite"),
        ("dedup monday.txt --background", "needs --collection"),
        ("dedup monday.txt --collection a/b", "slash"),
        ("dedup monday.txt - --collection c", "stdin: the file is empty"),
        ("dedup", "stdin: the file is empty"),
        ("stats nothing", "no collection 'nothing'"),
        ("dedupe monday.txt", "no command 'dedupe'"),
    ],
)
def test_unusable_input_gives_one_line_and_stores_nothing(transactional_db, words, cause):
    result = dedupsite(*words.split())
    assert result.returncode != 0
    assert result.stdout == ""
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1
    assert not Upload.objects.exists()


@pytest.mark.parametrize(
    ("variable", "value"),
    [("DATABASE_URL", "postgres://x/y"), ("REDIS_URL", "x"), ("DEDUPSITE_LEASE_SECONDS", "0")],
)
def test_a_bad_setting_is_named(variable, value):
    assert dedupsite("stats", "c", **{variable: value}).stderr.startswith(f"dedupsite: {variable}")


def start(*words, **streams):
    return subprocess.Popen([*PYTHON, "dedupsite", *words], env=environment(), **streams)


def test_a_closed_pipe_ends_it_quietly():
    with start("dedup", "long.txt", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_urls_come_out_while_the_input_is_still_open():
    with start("dedup", "-", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        for line in (b"https://example.com/a\n", b"https://example.com/b\n"):
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.readline() == line


def test_a_terminal_gets_a_bar_and_an_interrupt_loses_no_stored_url(transactional_db):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with start("dedup", "long.txt", "--collection=c", stderr=terminal) as process:
        assert wait_for(lambda: b"%|" in os.read(screen, 1000))
        process.send_signal(signal.SIGINT)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 130
    assert Job.objects.get().state == "cancelled"
    with open("long.txt") as file:
        stored = file.readline()
    assert dedupsite("dedup", "-", "--collection=c", stdin=stored).stdout == stored


def test_an_earlier_report_is_replaced_only_by_a_run_that_writes_one(tmp_path):
    (report := tmp_path / "report").write_text("earlier\n" * 999)
    dedupsite("dedup", "-", "--report", report)
    assert report.read_text() == "earlier\n" * 999
    dedupsite("dedup", "monday.txt", "--report", report)
    assert len(report.read_text().splitlines()) == 3


@pytest.fixture
def pages(tmp_path):
    (folder := tmp_path / "pages").mkdir()
    for name, content in {"a.txt": "One", "b.html": "<p>One", "c.txt": TUESDAY}.items():
        (folder / name).write_text(content, "utf-8")
    return folder


@pytest.mark.parametrize("command", [["dedup"], ["similar", "--keep=1"]])
def test_documents_without_urls_are_counted_and_reported_but_not_printed(pages, tmp_path, command):
    result = dedupsite(*command, "pages", "--report", "report")
    assert result.stdout == TUESDAY
    assert result.stderr.splitlines()[:2] == [
        "Note on 2 of the records: no URL, so compared by its text.",
        "4 records: 3 new, 1 duplicate, 0 rejected",
    ]
    assert json.loads((tmp_path / "report").read_text("utf-8").splitlines()[1]) == {
        "file": "pages",
        "line": 2,
        "url": "",
        "id": "b.html",
        "status": "duplicate",
        "canonical": "",
        "first": {"file": "pages", "line": 1, "url": "", "id": "a.txt"},
        "reason": "same text",
        "note": "no URL, so compared by its text",
    }


def test_a_folder_goes_into_a_collection(transactional_db, pages):
    (pages / "a.txt").write_text(MONDAY, "utf-8")
    (pages / "b.html").unlink()
    assert dedupsite("dedup", "pages", "--collection=c").stdout == NEW


def test_a_report_may_not_lie_in_a_folder_that_is_read(pages):
    assert "part of the folder" in dedupsite("dedup", "pages", "--report", "pages/r").stderr


def test_as_prose_a_loose_file_is_one_document_named_by_its_path(pages):
    (pages / "d.jsonl").write_text('{"id": 7, "text": "Two"}')
    paths = ["./pages/b.html", "pages/c.txt", "pages/d.jsonl"]
    details = [batch.details[0] for _, batch in batches_of(paths, ReadOptions(), prose=True)]
    assert [(detail.columns["id"], detail.document.text) for detail in details] == [
        ("./pages/b.html", "One"),
        ("pages/c.txt", TUESDAY),
        (7, "Two"),
    ]
