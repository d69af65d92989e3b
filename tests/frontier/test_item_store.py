"""One contract for the item store in memory, on disk and in Redis."""

import sqlite3
import time
from contextlib import closing

import pytest
from redis import Redis

from dedupsite.frontier.item_store import ItemStoreError, Step, open_item_store, split_name
from filters.server_options import redis_url

everywhere = pytest.mark.parametrize("backend", ["memory", "disk", "redis"])
MOMENT = 0.001


@pytest.fixture
def send(url):
    """Takes steps on one key, each as "ACTION TOKEN VALUE"."""
    with closing(open_item_store(*split_name(url, ""), ["sku"])) as store:

        def apply(*lines, seconds=60):
            words = map(str.split, lines)
            steps = [Step(a, b"key", token.encode(), value.encode()) for a, token, value in words]
            answers = store.apply(steps, seconds)
            time.sleep(5 * MOMENT if seconds == MOMENT else 0)
            return [answer for answer in answers if answer != "done"]

        yield apply


@everywhere
def test_only_the_last_value_is_the_same(send):
    assert send("claim a 10", "remember a 10", "claim b 10") == ["new", "same"]
    assert send("claim c 11", "claim d 10", "remember c 11") == ["changed", "busy"]
    assert send("claim d 10") == ["changed"]


@everywhere
def test_a_release_keeps_the_value_and_a_doubt_does_not(send):
    assert send("claim a 10", "doubt a 10", "claim b 10", "remember b 10") == ["new", "new"]
    assert send("claim c 11", "release c 11", "claim d 10") == ["changed", "same"]
    assert send("claim e 11", "doubt e 11", "claim f 10") == ["changed", "changed"]


@everywhere
def test_a_batch_may_be_sent_again(send):
    assert send("claim a 10") == send("claim a 10") == ["new"]
    batch = "remember a 10", "claim b 11"
    assert send(*batch) == send(*batch) == ["changed"]
    assert send("release b 11", "claim c 10") == ["same"]


@everywhere
def test_after_a_crash_the_earlier_value_passes_again(send):
    send("claim a 10", "remember a 10", "claim b 11", seconds=MOMENT)
    assert send("claim c 10", "release c 10", "claim d 10") == ["changed", "changed"]


@everywhere
def test_a_renewed_claim_lasts_and_a_lost_one_overwrites_nothing(send):
    send("claim a 10", seconds=MOMENT)
    assert send("renew a 10", "claim b 11") == ["busy"]
    send("renew a 10", seconds=MOMENT)
    assert send("claim b 11", "release a 10", "claim c 11") == ["new", "busy"]
    assert send("remember b 11", "remember a 10", "claim c 11") == ["changed"]


@pytest.mark.parametrize("backend", ["disk", "redis"])
def test_the_stored_form_is_frozen_and_another_is_refused(send, url, backend, tmp_path):
    address, name = split_name(url, "")
    send("claim a 10", "remember a 10")
    with pytest.raises(ItemStoreError, match=r"key fields \['sku'\], not \['id'\]"):
        open_item_store(address, name, ["id"])
    record, later = '{"format": 1, "key": ["sku"]}', '{"format": 2}'
    if backend == "redis":
        with Redis.from_url(redis_url(address)) as client:
            assert client.getset(key := f"{{dedupsite:items:{name}}}", later) == record.encode()
            assert client.hgetall(f"{key}:values") == {b"key": b"10"}
        with pytest.raises(ItemStoreError, match="deleted or replaced"):
            send("claim b 10")
    else:
        with closing(sqlite3.connect(tmp_path / f"queues/items/{name}.sqlite3")) as db, db:
            assert db.execute("SELECT * FROM store, items").fetchall() == [(record, b"key", b"10")]
            db.execute("UPDATE store SET record = ?", [later])
    with pytest.raises(ItemStoreError, match="has format 2, and this dedupsite reads 1"):
        open_item_store(address, name, ["sku"])
