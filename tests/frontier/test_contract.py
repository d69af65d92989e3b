"""What every queue promises. Kafka is held to the part that it offers."""

import math
import queue as standard
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from dedupsite.frontier import Empty, Full, QueueError, queues
from tests.support.commands import wait_for

WHOLE = ["memory", "disk", "redis", "cluster"]
every = pytest.mark.parametrize("backend", [*WHOLE, "kafka"])
whole = pytest.mark.parametrize("backend", WHOLE)
shared = pytest.mark.parametrize("backend", WHOLE[1:])


def taken(queue, count):
    items = []
    while len(items) < count:
        items += queue.get_many(count - len(items), timeout=60)
    return items


@every
def test_items_come_back_equal_in_order_and_once(opened, monkeypatch):
    monkeypatch.setattr(queues, "_STEP", 3)
    items = [None, 0, False, 2**70, 1.5, "", "", "中文\0\ud800", b"", b"j1\xff", [], {"a": [1]}]
    items.append("x" * 300_000)
    queue = opened()
    queue.put(items[0])
    queue.put_nowait(items[1])
    queue.put_many(iter(items[2:]))
    back = [queue.get(timeout=60), *taken(queue, len(items) - 1)]
    assert (back, [*map(type, back)]) == (items, [*map(type, items)])
    for get in (queue.get_nowait, lambda: queue.get(timeout=0.05), lambda: queue.lease(False)):
        with pytest.raises(standard.Empty):
            get()


@every
def test_a_waiting_lease_is_woken_and_is_acknowledged_once(opened):
    queue = opened()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(queue.lease, timeout=60)
        time.sleep(0.05)
        queue.put("a")
        lease = waiting.result()
    assert (lease.item, lease.tries, lease.ack(), lease.ack()) == ("a", 1, True, False)
    queue.put_many(["b", "c"])
    leases = [queue.lease(timeout=60), queue.lease(timeout=60)]
    assert queue.ack_many([*leases, leases[0]]) == [True, True, False]


@every
def test_bad_arguments_are_refused_before_anything_is_stored(opened):
    queue = opened()
    for item in ((1, 2), {1: 2}, date.min, math.nan, {"a": b""}):
        with pytest.raises((TypeError, ValueError), match="JSON"):
            queue.put_many(["good", item])
    with pytest.raises(TypeError, match="items must be a list"):
        queue.put_many("abc")
    with pytest.raises(TypeError, match="priority must be a whole number"):
        queue.put("a", priority=1.5)
    with pytest.raises(ValueError, match="2 items and 1 keys"):
        queue.put_many_if_unseen([1, 2], ["a"])
    with pytest.raises(ValueError, match="timeout must be a non-negative"):
        queue.get(timeout=-1)
    queue.put("first")
    assert queue.get(timeout=60) == "first"
    queue.close()
    with pytest.raises(QueueError, match="is closed"):
        queue.put(1)


@pytest.mark.sampled(every=2)
@whole
@pytest.mark.parametrize("order", ["fifo", "lifo", "priority"])
def test_any_history_agrees_with_a_sorted_list(opened, order):
    rng, queue, model, leases = random.Random(order), opened(order=order, maxsize=30), [], []
    for arrival in range(400):
        step = rng.choice(["put", "put", "put", "get", "lease", "ack", "give_back"])
        if step == "put":
            item, priority = rng.randrange(5), rng.choice([-(2**53), -1, 0, 0, 7, 2**53])
            if len(model) + len(leases) == 30:
                with pytest.raises(standard.Full):
                    queue.put_nowait(item, priority=priority)
                continue
            queue.put(item, priority=priority)
            rank = {"fifo": 0, "lifo": -arrival, "priority": -priority}[order]
            model.append((rank, arrival, item, priority))
        elif step == "get" and model:
            assert queue.get() == model.pop(0)[2]
        elif step == "lease" and model:
            leases.append((lease := queue.lease(), row := model.pop(0)))
            assert (lease.item, lease.priority, lease.tries) == (*row[2:], 1)
        elif step in ("ack", "give_back") and leases:
            lease, row = leases.pop(rng.randrange(len(leases)))
            assert getattr(lease, step)()
            model += [row] * (step == "give_back")
        model.sort()
        assert queue.peek(50) == [row[2] for row in model]
        assert queue.counts() == (len(model), len(leases), 0, False)
        assert (queue.empty(), queue.full()) == (not model, len(model) + len(leases) == 30)


@whole
def test_a_full_queue_says_what_went_in_and_a_waiting_put_is_woken(opened):
    queue = opened(maxsize=2)
    with pytest.raises(Full) as caught:
        queue.put_many_if_unseen([1, 1, 2, 3], ["a", "a", "b", "c"], timeout=0.02)
    assert caught.value.answers == [True, False, True]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(queue.put_if_unseen, 3, "c", timeout=60)
        assert queue.lease().ack()
        assert waiting.result()
    assert queue.get_many(9) == [2, 3]


@whole
def test_a_key_is_seen_until_the_seen_set_is_purged(opened):
    queue = opened()
    queue.put_many([0, 0], keys=["a", "a"])
    assert queue.put_many_if_unseen([1, 2, 3], [b"a", "b", "b"]) == [False, True, False]
    assert queue.get_many(9) == [0, 0, 2]
    queue.put_many([4, 5, 6])
    lease, _ = queue.lease(), queue.lease().bury("why")
    queue.purge()
    assert (queue.counts(), lease.give_back()) == ((0, 0, 0, False), False)
    assert not queue.put_if_unseen(7, "b")
    queue.purge(seen=True)
    assert queue.put_if_unseen(7, "b")


@whole
def test_a_lease_that_runs_out_comes_back_and_then_dies(opened):
    queue = opened(order="priority", max_tries=2, lease_seconds=0.02)
    queue.put("a", priority=3)
    first, second = queue.lease(), queue.lease(timeout=60, seconds=60)
    assert (second.item, second.tries) == ("a", 2)
    assert [first.ack(), first.extend(), first.give_back(), first.bury("late")] == [False] * 4
    assert second.extend()
    assert wait_for(lambda: queue.dead_letters(5)) == [("a", "its lease ran out on try 2")]
    assert (queue.retry_dead(), queue.counts()) == (1, (1, 0, 0, False))
    third = queue.lease(seconds=60)
    assert (third.item, third.priority, third.tries) == ("a", 3, 1)


@whole
def test_the_dead_are_retried_only_as_far_as_there_is_room(opened):
    queue = opened(maxsize=2)
    for item in range(3):
        queue.put(item)
        assert queue.lease().bury(f"原因 {item}")
    assert (queue.retry_dead(), queue.peek(9), queue.dead_letters(9)) == (
        2,
        [0, 1],
        [(2, "原因 2")],
    )


@whole
@pytest.mark.parametrize("take", ["get", "lease"])
def test_what_cannot_be_decoded_is_a_dead_letter_and_blocks_nothing(opened, take):
    queue, payloads = opened(), [b"\x80\x04K\x01.", b"j{", b"j\xff", b"j" + b"[" * 99_999, b""]
    queue._store.put([(payload, 0, b"") for payload in payloads], False)
    queue.put("good")
    result = getattr(queue, take)(False)
    assert getattr(result, "item", result) == "good"
    assert [letter.item for letter in queue.dead_letters(9)] == payloads


@whole
def test_a_paused_queue_takes_puts_and_hands_out_nothing(opened):
    queue = opened()
    queue.pause()
    queue.put(1)
    with pytest.raises(Empty):
        queue.get(timeout=0.02)
    assert queue.counts() == (1, 0, 0, True)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(queue.get, timeout=60)
        queue.resume()
        assert waiting.result() == 1


@whole
def test_a_held_item_waits_to_be_given_back_or_to_run_out(opened):
    queue = opened(order="priority", maxsize=3)
    dropped, wanted = queue._hold("dropped", 0, 60), queue._hold("wanted", 5, 60)
    assert queue.counts() == (0, 2, 0, False)
    queue._hold("abandoned", 0, 0.01)
    with pytest.raises(Full):
        queue._hold("more", 0, 60)
    assert (dropped.ack(), wanted.give_back()) == (True, True)
    assert taken(queue, 2) == ["wanted", "abandoned"]


@whole
def test_waiting_makes_few_calls(opened, monkeypatch):
    queue, calls = opened(), []
    take = queue._store.take
    monkeypatch.setattr(queue._store, "take", lambda *values: calls.append(1) or take(*values))
    with pytest.raises(Empty):
        queue.get(timeout=0.4)
    assert len(calls) <= 4


@shared
def test_a_queue_reopens_as_it_was_and_apart_from_others(opened):
    with opened(order="lifo", maxsize=5) as first:
        first.put_many([1, 2], keys=["a", "b"])
        first.pause()
    again = opened()
    assert (again.order, again.maxsize, again.counts()) == ("lifo", 5, (2, 0, 0, True))
    assert (again.peek(9), again.put_if_unseen(3, "a")) == ([2, 1], False)
    assert opened(name="../其他 }{").empty()
    with pytest.raises(QueueError, match="was made with order='lifo', not 'fifo'"):
        opened(order="fifo")
    opened(maxsize=2)
    assert again.full()
