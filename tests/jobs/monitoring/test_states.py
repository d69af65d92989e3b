"""The queue states page."""

import pytest
from django.urls import reverse

from dedupsite.jobs.control import enqueue
from dedupsite.jobs.models import Heartbeat, Job, Sample, from_now
from dedupsite.jobs.monitoring import history
from dedupsite.jobs.monitoring.states import queue_states
from tests.support.pages import words
from tests.support.uploads import imported, numbered, queued

pytestmark = pytest.mark.usefixtures("transactional_db")


def test_it_says_in_words_what_is_wrong():
    assert queue_states().problems == ["No worker is running."]
    jobs = [enqueue("cluster", "x", {}) for _ in range(5)]
    Job.objects.filter(pk=jobs[0].pk).update(state="running", held_until=from_now(60))
    Job.objects.filter(pk=jobs[1].pk).update(state="failed", finished_at=from_now(-60))
    Heartbeat.objects.create(name="runner a:1", role="runner", seen_at=from_now(-21))
    assert queue_states().problems == [
        "3 jobs are waiting and no worker is running.",
        "1 job has failed in the last 24 hours.",
    ]
    Heartbeat.objects.update(seen_at=from_now(-5))
    Job.objects.update(held_until=from_now(-1), finished_at=from_now(-90_000))
    assert queue_states().problems == [
        "1 job has lost its worker. Another will go on from its last step."
    ]


def test_the_chart_has_depth_and_throughput_and_gaps_where_no_clock_ran(monkeypatch):
    for second, lines in ((3000, 1), (3001, 1), (3030, 599), (3090, 1)):
        monkeypatch.setattr(history, "_this_interval", lambda s=second: s // 30 * 30)
        imported(numbered(lines))
        history.take_sample()
    depth, rate = history.last_hour()
    assert (depth.values[-4:], rate.values[-4:]) == ([1, 1, None, 1], [None, 20, None, None])
    assert Sample.objects.count() == 3


def test_jobs_are_cancelled_and_retried_from_the_page(admin_client):
    job = queued(numbered(1)).job
    for action, state in (("cancel", "cancelled"), ("retry", "waiting")):
        response = admin_client.post(
            reverse(f"admin:jobs_job_{action}", args=[job.pk]), follow=True
        )
        assert f"Import list.txt · c {state.capitalize()}" in words(response)
