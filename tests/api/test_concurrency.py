"""Threads, each with a database connection of its own."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest
from django.db import connection

from dedupsite.jobs.execution import run_job
from tests.support.uploads import counts, current, fresh, kept, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")


def together(*tasks):
    start = Barrier(len(tasks))

    def run(task):
        start.wait()
        try:
            return task()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


def test_eight_clients_and_an_import_get_each_url_as_new_exactly_once(api):
    urls = numbered(500)
    upload = queued(urls[::3])

    def crawl(seed):
        mine = random.Random(seed).sample(urls, len(urls))
        answers = (api.check(mine[n : n + 100]).json() for n in range(0, len(mine), 100))
        return [r["url"] for answer in answers for r in answer["results"] if r["status"] == "new"]

    crawlers = [partial(crawl, seed) for seed in range(8)]
    _, *found = together(partial(run_job, upload.job_id), *crawlers)
    new = [url for some in found for url in some] + kept(current(), upload)
    assert sorted(new) == sorted(urls)
    assert counts(current()) == (500, 7 * 500 + fresh(upload).records, 0)
    assert current().uploads.count() == 2


def test_retries_that_race_get_the_same_answer(api):
    answers = together(*[partial(api.statuses, numbered(200), key="k")] * 8)
    assert answers == [["new"] * 200] * 8
    assert counts(current()) == (200, 0, 0)
