"""What is Kafka's own, against confluent-kafka's built-in cluster."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from dedupsite.frontier import Empty, QueueError, open_queue
from tests.support.commands import wait_for

pytestmark = pytest.mark.parametrize("backend", ["kafka"])


def test_the_rest_is_refused_by_name(opened):
    queue = opened()
    refusals = {
        "order='lifo'": lambda: opened(order="lifo"),
        "maxsize": lambda: opened(maxsize=5),
        "priorities": lambda: queue.put(1, priority=1),
        "a seen-set": lambda: queue.put_if_unseen(1, "a"),
        "a lease's length": lambda: queue.lease(seconds=5),
        "counts": queue.qsize,
        "peek": lambda: queue.peek(1),
        "dead_letters": lambda: queue.dead_letters(1),
        "retry_dead": queue.retry_dead,
        "pausing": queue.pause,
        "purge": queue.purge,
    }
    for what, call in refusals.items():
        with pytest.raises(QueueError, match=f"only put, get and acknowledge, and not {what}"):
            call()


@pytest.mark.slow
def test_a_group_shares_by_host_and_takes_over_what_was_not_acknowledged(opened):
    members, urls = [opened(), opened()], [f"https://h{n % 9}.example/{n}" for n in range(900)]
    leases = [[], []]

    def both_lease_until(condition):
        def lease(member, own):
            with suppress(Empty):
                own.extend(member.lease_many(100, timeout=0.1))
            return condition()

        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda *pair: wait_for(lambda: lease(*pair)), members, leases))

    def partitions(member):
        return len(member._store._consumer.assignment()) if member._store._consumer else 0

    # A member that joined first would be given everything.
    both_lease_until(lambda: [*map(partitions, members)] == [2, 2])
    members[0].put_many({"url": url} for url in urls)
    both_lease_until(lambda: sum(map(len, leases)) >= len(urls))
    got = [[lease.item["url"] for lease in own] for own in leases]
    assert all(got)
    for host in (f"//h{n}." for n in range(9)):
        in_order = [url for url in urls if host in url]
        assert sorted([url for url in own if host in url] for own in got) == [[], in_order]

    assert all(members[0].ack_many(leases[0]))
    *earlier, last = leases[1]
    assert all(members[1].ack_many(earlier))
    with pytest.raises(QueueError, match="not give_back"):
        last.give_back()
    members[1].close()
    assert members[0].get_many(900, timeout=60) == [last.item]


def test_an_acknowledgement_commits_nothing_past_an_open_lease(opened, kafka):
    queue = opened()
    name = queue._store._topic
    observer = Consumer({"bootstrap.servers": kafka.removeprefix("kafka://"), "group.id": name})
    foreign = Producer({"bootstrap.servers": kafka.removeprefix("kafka://")})
    foreign.produce(name, b"\x80\x04K\x01.", b"-")
    foreign.flush(30)
    queue.put_many([1, 2, 3])

    def committed():
        offsets = observer.committed([TopicPartition(name, n) for n in range(4)], 30)
        return max(each.offset for each in offsets)

    first, *others = (queue.lease(timeout=60) for _ in range(3))
    queue.ack_many(others)
    assert (first.item, committed()) == (1, 1)
    first.ack()
    assert committed() == 4
    observer.assign([TopicPartition(f"{name}.dead", n, 0) for n in range(4)])
    dead = observer.poll(30)
    assert (dead.value(), dead.headers()[0][0]) == (b"\x80\x04K\x01.", "reason")
    observer.close()


@pytest.mark.slow
def test_a_lease_outlasts_the_poll_interval(url):
    with open_queue(f"{url}&max.poll.interval.ms=4000") as queue:
        queue.put_many(range(2500))
        slow = queue.lease(timeout=60)
        time.sleep(6)
        assert slow.ack()
        got = [slow.item]
        while len(got) < 2500:
            got += queue.get_many(2500, timeout=60)
    assert got == list(range(2500))


@pytest.mark.slow
def test_a_second_consumer_joins_without_a_flood_of_repeats(opened):
    first, second, got = opened(), opened(), []
    first.put_many(f"https://h{n % 9}.example/{n}" for n in range(200))

    def work(member):
        with suppress(Empty):
            lease = member.lease(timeout=0.1)
            got.append(lease.item)
            time.sleep(0.05)
            lease.ack()
        return len(set(got)) == 200

    wait_for(lambda: work(first) or got)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda member: wait_for(lambda: work(member)), [first, second]))
    assert len(got) < 250


def test_a_batch_says_what_went_before_an_item_that_is_too_large(opened):
    queue = opened()
    with pytest.raises(QueueError, match="too large") as refusal:
        queue.put_many([1, 2, "x" * 1_100_000, 3])
    assert refusal.value.answers == [True, True]
    queue.put(4)
    assert [queue.get(timeout=60) for _ in range(3)] == [1, 2, 4]


def test_options_reach_the_client_as_written(kafka, backend):
    with open_queue(f"{kafka}?sasl.password=a+b%2Bc&group.id=own") as queue:
        assert (queue._store._options["sasl.password"], queue._store._group) == ("a+b+c", "own")
    with pytest.raises(ValueError, match="differ"):
        open_queue(f"{kafka}?group=a&group.id=b")
