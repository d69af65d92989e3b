"""Pages that are parsed on several cores give the records that one process would."""

import io
import json
import os
import random
import signal

import psutil
import pytest

from dedupsite.dedup.parallel.pages_ahead import with_helpers
from dedupsite.readers import read_batches
from dedupsite.readers.fields import outline


def crawl(count=150, seed=1):
    chance = random.Random(seed)
    rows = (
        {"url": f"https://a.org/{n}", "status": 200, "html": f"<p>{chance.randrange(99)}"}
        for n in range(count)
    )
    content = "\n".join(map(json.dumps, rows)).encode()
    return read_batches(io.BytesIO(content), texts=False, responses=True)


@pytest.mark.parametrize("helpers", [1, 3])
def test_helpers_take_work_over_and_change_no_record(helpers, monkeypatch):
    expected, children, own = list(crawl()), psutil.Process().children(), []
    monkeypatch.setattr(
        "dedupsite.dedup.parallel.pages_ahead.parse_markup",
        lambda page, digest: own.append(page) or outline.parse_markup(page, digest),
    )
    assert list(with_helpers(crawl(), crawl, helpers)) == expected
    assert len(own) < 110
    assert psutil.Process().children() == children
    assert outline.page_parser.get() is outline.parse_markup


@pytest.mark.parametrize("other", [{"count": 80}, {"seed": 2}])
def test_a_file_that_changes_gives_what_the_main_process_read(other):
    assert list(with_helpers(crawl(), lambda: crawl(**other), 1)) == list(crawl())


def test_a_helper_that_dies_is_an_error():
    with pytest.raises(ChildProcessError):
        list(with_helpers(crawl(), lambda: os.kill(os.getpid(), signal.SIGKILL), 1))


def test_a_few_pages_start_no_process(monkeypatch):
    monkeypatch.delattr(os, "fork")
    assert list(with_helpers(crawl(20), crawl, 1)) == list(crawl(20))
