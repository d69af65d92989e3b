"""Repeating `rules --apply` takes up the change that an earlier one left unfinished."""

import signal

import pytest

from dedupsite.catalog.models import Keyspace
from dedupsite.catalog.rules.change import start_rekey
from dedupsite.jobs.control import cancel
from dedupsite.jobs.execution import run_job
from dedupsite.jobs.lease import Lease
from dedupsite.jobs.models import Job, State, from_now
from filters.rules import Rules
from tests.support.commands import dedupsite, wait_for
from tests.support.uploads import counts, current, fresh, imported, numbered

pytestmark = pytest.mark.usefixtures("transactional_db")
PAIR = ["https://example.com/a", "https://example.com/a?utm_source=x"]
TRACKERS = Rules.of("trackers")
APPLY = ("rules", "c", "--preset", "trackers", "--apply")
SHORT_LEASE = {"DEDUPSITE_LEASE_SECONDS": "4"}


def changes():
    return Job.objects.filter(kind="change rules").order_by("pk")


def stopped_after_one_step(state):
    job = start_rekey(imported(PAIR + numbered(6000)).collection_id, TRACKERS)
    run_job(job.pk, after_step=cancel)
    changes().update(state=state)
    return job


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sent", "left"), [(signal.SIGKILL, State.RUNNING), (signal.SIGINT, State.CANCELLED)]
)
def test_repeating_a_stopped_command_finishes_its_change(processes, sent, left):
    upload = imported([*PAIR, *numbered(60_000), f"{PAIR[0]}?gclid=1"])
    first = processes.start("dedupsite", *APPLY, **SHORT_LEASE)
    wait_for(changes().filter(done__gt=0).exists)
    first.send_signal(sent)
    first.wait(60)
    stopped, keyspace_id = changes().get(), current().next_keyspace_id
    assert (stopped.state, current().rules) == (left, Rules())

    again = dedupsite(*APPLY, **SHORT_LEASE)
    assert again.returncode == 0, again.stderr
    assert f"Resuming the change to trackers, which is {stopped.percent}% done." in again.stderr
    assert "60,003 URLs became 60,001" in again.stderr
    assert list(changes().values_list("state", "attempts")) == [(State.DONE, 2)]
    assert (current().rules, current().keyspace_id) == (TRACKERS, keyspace_id)
    assert counts(fresh(upload)) == (60_001, 2, 0)
    assert Keyspace.objects.count() == 1


def test_it_says_that_it_waits_for_a_lease_and_goes_on_when_that_ends(processes):
    Lease.claim(start_rekey(imported(PAIR).collection_id, TRACKERS).pk)
    changes().update(held_until=from_now(600))
    again = processes.start("dedupsite", *APPLY, DEDUPSITE_LEASE_SECONDS="600")
    wait_for(lambda: again.poll() is not None or "its lease" in processes.output(again))
    assert (again.poll(), changes().get().attempts) == (None, 1)
    changes().update(held_until=from_now(0))
    assert again.wait(60) == 0
    assert current().rules == TRACKERS


def test_a_failed_change_goes_on_at_once():
    stopped_after_one_step(State.FAILED)
    again = dedupsite(*APPLY)
    assert "Resuming the change to trackers, which is 83% done." in again.stderr
    assert "lease" not in again.stderr
    assert (changes().get().state, current().rules, current().kept) == (State.DONE, TRACKERS, 6001)


def test_a_cancelled_change_that_an_upload_has_outdated_starts_anew():
    stopped_after_one_step(State.CANCELLED)
    imported([f"{PAIR[0]}?gclid=1"])
    assert "Resuming" not in dedupsite(*APPLY).stderr
    assert [job.state for job in changes()] == [State.CANCELLED, State.DONE]
    assert (current().rules, current().kept) == (TRACKERS, 6001)


def test_other_rules_replace_a_cancelled_change():
    stopped_after_one_step(State.CANCELLED)
    assert dedupsite("rules", "c", "--preset", "aggressive", "--apply").returncode == 0
    assert (current().rules, Keyspace.objects.count()) == (Rules.of("aggressive"), 1)


def test_other_rules_are_refused_with_the_name_of_those_under_way():
    start_rekey(imported(PAIR).collection_id, TRACKERS)
    other = dedupsite(*APPLY, "--ignore", "www")
    assert other.returncode == 1
    assert "are being changed to trackers; apply those again to finish" in other.stderr
    assert (changes().get().state, current().rules) == (State.WAITING, Rules())
