"""What holds of the stores that outlive a process."""

import multiprocessing
import os
import random
import signal
import sqlite3
import time
import traceback
from contextlib import closing
from hashlib import sha256

import pytest
from redis import Redis

from filters import FilterError, open_filter
from similarity import open_text_filter
from similarity.text_filter import filter as filter_module
from similarity.text_filter import redis as redis_module
from similarity.text_filter.index import Lookup
from tests.support.servers import quiet_port
from tests.support.texts import article, edited

A, B = map(article, "ab")
FORK = multiprocessing.get_context("fork")


@pytest.fixture(params=["disk", "redis"])
def store(request):
    return request.param


def test_texts_and_threshold_outlive_closing_and_names_keep_filters_apart(url):
    with open_text_filter(f"{url}&threshold=0.7") as seen:
        seen.add("a", A)
    with open_text_filter(url) as seen, open_text_filter(url, name="../别的") as other:
        assert (seen.threshold, len(seen), seen.add("b", edited(A)).key) == (0.7, 1, "a")
        assert (other.threshold, other.find(A)) == (0.5, None)


def test_another_threshold_or_version_is_refused(url, seen, monkeypatch):
    with pytest.raises(FilterError, match=r"was made with threshold=0\.5, not 0\.8"):
        open_text_filter(url, threshold=0.8)
    monkeypatch.setattr(filter_module, "VERSION", 2)
    with pytest.raises(FilterError, match="has format version 1, and this release reads 2"):
        open_text_filter(url)


def test_the_stored_form_is_frozen_and_a_replaced_text_leaves_nothing(redis, tmp_path):
    """If this fails, stored filters would be misread: raise the version."""
    for url in (redis.url, f"disk://{tmp_path}"):
        with open_text_filter(url, name="frozen") as seen:
            seen.add_many([("a", A), ("a", "One two three four"), ("二", "你好世界"), ("c", "")])
    with Redis.from_url(redis.url) as client:
        fields = client.hgetall("{frozen}:dedupsite:texts")
    record = '{"version": 1, "kind": "text filter", "threshold": 0.5}'
    assert fields.pop(b"parameters").decode() == record
    assert len(fields) == 1 + 3 * (3 + 39)
    assert sha256(repr(sorted(fields.items())).encode()).hexdigest()[:16] == "cc91a64d3430323c"
    tables = {b"t": "TOTALS", b"n": "NUMBERS", b"s": "SIGNATURES", b"x": "TEXTS", b"b": "BUCKETS"}
    with closing(sqlite3.connect(tmp_path / "frozen.texts.sqlite3")) as file:
        assert file.execute("SELECT record FROM parameters").fetchall() == [(record,)]
        rows = {p + k: v for p, t in tables.items() for k, v in file.execute(f"SELECT * FROM {t}")}
    assert rows == fields


@pytest.mark.slow
@pytest.mark.parametrize("same", [True, False])
def test_of_processes_that_create_a_filter_and_add_at_once_one_is_told_new(url, same):
    together, results = FORK.Barrier(4), FORK.Queue()

    def work(worker):
        texts = [article(n) if same else edited(article(n), worker) for n in range(300)]
        pairs = [(str(n) if same else f"{worker} {n}", text) for n, text in enumerate(texts)]
        together.wait(60)
        with open_text_filter(url) as seen:
            answers = []
            for start in range(0, 300, 10):
                together.wait(60)
                some = pairs[start : start + 10]
                answers += seen.add_many(some) if worker % 2 else [seen.add(*p) for p in some]
        results.put([n for n, match in enumerate(answers) if match is None])

    workers = [FORK.Process(target=work, args=[n], daemon=True) for n in range(4)]
    for worker in workers:
        worker.start()
    assert sorted(n for _ in workers for n in results.get(timeout=90)) == list(range(300))


@pytest.mark.slow
def test_a_kill_loses_nothing_acknowledged_and_blocks_nobody(url, monkeypatch):
    monkeypatch.setattr(redis_module, "LEASE_MILLISECONDS", 200)

    def work(start, pipe):
        with open_text_filter(url) as seen:
            for n in range(start, start + 100_000):
                pipe.send((n, seen.add(str(n), article(n))))

    total = 0
    for start in range(0, 800_000, 100_000):
        reader, writer = FORK.Pipe(False)
        (child := FORK.Process(target=work, args=[start, writer], daemon=True)).start()
        told = [reader.recv()] if reader.poll(90) else pytest.fail("the child is stuck")
        time.sleep(random.uniform(0, 0.05))
        os.kill(child.pid, signal.SIGKILL)
        child.join()
        while reader.poll():
            told.append(reader.recv())
        with open_text_filter(url) as seen:
            assert all(not match and seen.find(article(n)) == (str(n), 1) for n, match in told)
            seen.add("cut off", article(start + len(told)))
            seen.add("cut off", f"round {start}")
            total += len(told) + bool(seen.find(article(start + len(told))))
            assert len(seen) == total + 1


def test_a_forked_child_goes_on_with_the_filter_after_its_parent_has_closed_it(url, seen):
    seen.add("a", A)
    steps = FORK.Barrier(2)

    def work():
        assert seen.find(A).key == "a"
        steps.wait(30), steps.wait(30)
        seen.add("b", B)

    (child := FORK.Process(target=work, daemon=True)).start()
    steps.wait(30), seen.close(), steps.wait(30), child.join()
    with open_text_filter(url) as again:
        assert (again.find(B), len(again)) == (("b", 1), 2)


@pytest.mark.parametrize("store", ["redis"])
def test_a_writer_that_outlasts_its_lease_looks_again(url, seen, monkeypatch):
    monkeypatch.setattr(redis_module, "LEASE_MILLISECONDS", 1)
    changes = Lookup.changes

    def overtaken(lookup):
        monkeypatch.setattr(Lookup, "changes", changes)
        with open_text_filter(url) as other:
            assert other.add("fast", A) is None
        return changes(lookup)

    monkeypatch.setattr(Lookup, "changes", overtaken)
    assert (seen.add("slow", A), len(seen)) == (("fast", 1), 1)


def test_a_redis_that_lost_the_filter_is_an_error_with_the_finished_answers(redis, monkeypatch):
    with (
        Redis.from_url(redis.url) as client,
        open_filter(redis.url, name="lost") as urls,
        open_text_filter(redis.url, name="lost") as seen,
    ):
        add = seen._add
        lose = lambda: client.delete("{lost}:dedupsite:texts")  # noqa: E731
        monkeypatch.setattr(seen, "_add", lambda *given: (add(*given), lose())[0])
        with pytest.raises(FilterError, match="Redis has lost its data") as raised:
            seen.add_many([("a", A), ("a", B)])
        assert (raised.value.answers, urls.add("a")) == ((None,), False)


def test_a_file_that_is_no_filter_is_refused(tmp_path):
    (file := tmp_path / "seen.texts.sqlite3").write_text("something else " * 100)
    with pytest.raises(FilterError, match="not a database"):
        open_text_filter(f"disk://{tmp_path}")
    with pytest.raises(FilterError, match="not a folder"):
        open_text_filter(f"disk://{file}")


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("bloom://", "must start with one of memory://, disk://, redis://"),
        ("memory:///path", "takes no path"),
        ("memory://?capacity=1", "no option 'capacity'"),
        ("memory://?threshold=high", "threshold must be a number"),
        ("memory://?threshold=50", "from 0.1 to 1, not 50"),
        ("memory://?threshold=nan", "from 0.1 to 1"),
        ("memory://?name=", "not empty"),
        ("disk://", "names no folder"),
    ],
)
def test_a_bad_url_is_named(address, said):
    with pytest.raises(ValueError, match=said):
        open_text_filter(address)


@pytest.mark.parametrize(
    "password", ["hunter2", "hunter2/x", "x/hunter2", "x?hunter2=", "[hunter2]"]
)
def test_no_error_shows_a_password(redis, password):
    socket = redis.url.removeprefix("unix://").partition("?")[0]
    url = f"redis://user:{password}@127.0.0.1:{quiet_port()}/0?unix_socket={socket}"
    with pytest.raises((FilterError, ValueError)) as raised:
        open_text_filter(url)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))
