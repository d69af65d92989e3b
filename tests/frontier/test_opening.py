"""URLs, secured and failing servers, and what is stored."""

import sqlite3
import subprocess
import sys

import pytest
from redis import Redis

from dedupsite.frontier import QueueError, open_queue
from dedupsite.stack.processes import Group
from tests.support.manual import example
from tests.support.servers import certificate, redis_on_port


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("amqp://localhost", "must start with one of memory://"),
        ("memory://x", "takes no path"),
        ("disk://", "names no folder"),
        ("memory://?size=3", "has no option 'size'"),
        ("memory://?order=random", "order must be fifo, lifo or priority"),
        ("memory://?maxsize=many", "maxsize must be a whole number"),
        ("memory://?lease_seconds=0", "lease_seconds must be above 0"),
        ("memory://?name=", "name must be a printable string"),
        ("redis://:sec/ret@127.0.0.1/0", "percent-encode"),
        ("redis://:1?ret@127.0.0.1/0", "percent-encode"),
        ("redis+cluster://127.0.0.1/3", "only database 0"),
        ("kafka://a:secret@127.0.0.1", "sasl.password in the query"),
        ("kafka://127.0.0.1?name=a b", "only ASCII letters"),
    ],
)
def test_a_bad_url_is_refused_with_its_cause_and_without_its_password(url, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        open_queue(url)
    assert "ret" not in str(caught.value)


def test_redis_with_a_password_and_tls(tmp_path):
    cert, key = certificate(tmp_path)
    options = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"]
    server, port = redis_on_port(tmp_path, *options, "--requirepass", "se/cret", tls=True)
    trusted = f"@127.0.0.1:{port}?ssl_ca_certs={cert}"
    with Group(server):
        with open_queue(f"rediss://:se%2Fcret{trusted}") as queue:
            queue.put(1)
            assert queue.get() == 1
        with pytest.raises(QueueError, match="password"):
            open_queue(f"rediss://:wrong{trusted}")
        with pytest.raises(QueueError, match="certificate verify failed"):
            open_queue(f"rediss://:se%2Fcret@127.0.0.1:{port}")


def test_a_failing_redis_is_an_error_and_never_an_empty_queue(redis_server):
    queue = open_queue(redis_server.url)
    queue.put(1)
    redis_server.ask_to_stop()
    redis_server.await_stop()
    with pytest.raises(QueueError, match="cannot use the queue 'requests' in Redis"):
        queue.get(timeout=1)
    redis_server.start()
    assert queue.get() == 1
    Redis.from_url(redis_server.url).flushall()
    with pytest.raises(QueueError, match="Redis has lost its data"):
        queue.get(timeout=1)


def test_the_keys_in_redis_are_frozen(redis_server):
    with open_queue(redis_server.url, name="q", order="priority") as queue:
        queue.put_many([{"a": 1}, b"x", "leased", "dead"], priority=[-1, 0, 1, 2], keys=[*"kkkk"])
        queue.lease().bury("why")
        queue.lease()
    redis, key = Redis.from_url(redis_server.url), "{dedupsite:queue:q}"

    def entry(place, priority, payload):
        return place.to_bytes(8) + priority.to_bytes(8, signed=True) + bytes(4) + payload

    assert redis.hget(key, "record") == b'{"format": 1, "order": "priority"}'
    waiting = [(entry(2, 0, b"bx"), 0), (entry(1, -1, b'j{"a":1}'), 1)]
    assert [
        tuple(each) for each in redis.zrange(f"{key}:waiting", 0, -1, withscores=True)
    ] == waiting
    assert redis.hvals(f"{key}:held") == [entry(3, 1, b'j"leased"')]
    assert redis.zrange(f"{key}:leases", 0, -1) == redis.hkeys(f"{key}:held")
    assert redis.lrange(f"{key}:dead", 0, -1) == [b"\0\0\0\3why" + entry(4, 2, b'j"dead"')]
    assert [digest.hex() for digest in redis.smembers(f"{key}:seen")] == [
        "61f5dc14830084d8dc2d1ebc02ef3dec"
    ]


def test_a_file_of_format_1_opens_and_others_are_refused(tmp_path):
    with sqlite3.connect(tmp_path / "requests.sqlite3", isolation_level=None) as db:
        db.executescript(
            """
            CREATE TABLE queue (record, maxsize, lease_seconds, max_tries, paused, size, arrivals);
            CREATE TABLE items (arrival INTEGER PRIMARY KEY, rank, priority, tries DEFAULT 0,
                token, deadline, payload);
            CREATE TABLE dead (id INTEGER PRIMARY KEY, priority, reason, payload);
            CREATE TABLE seen (digest PRIMARY KEY);
            INSERT INTO queue VALUES ('{"format": 1, "order": "fifo"}', 0, 300, 5, 0, 1, 1);
            INSERT INTO items VALUES (1, 0, 0, 0, NULL, NULL, 'j"a"');
            INSERT INTO seen VALUES (x'61f5dc14830084d8dc2d1ebc02ef3dec');"""
        )
        with open_queue(f"disk://{tmp_path}") as queue:
            assert queue.put_many_if_unseen(["b", "c"], ["k", "l"]) == [False, True]
            assert queue.get_many(9) == ["a", "c"]
        db.execute("""UPDATE queue SET record = '{"format": 2}'""")
    with pytest.raises(QueueError, match="has format 2, and this dedupsite reads 1"):
        open_queue(f"disk://{tmp_path}")
    (tmp_path / "other.sqlite3").write_text("no database" * 100)
    with pytest.raises(QueueError, match="not a database"):
        open_queue(f"disk://{tmp_path}", name="other")


def test_no_driver_is_loaded_unasked_and_a_missing_one_names_its_extra():
    program = """
import sys
from dedupsite.frontier import open_queue
open_queue("memory://").put(1)
print({"django", "celery", "redis", "scrapy", "confluent_kafka"} & {*sys.modules})
sys.modules["confluent_kafka"] = None
open_queue("kafka://127.0.0.1")"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "set()\n"
    assert "needs dedupsite installed with its [kafka] extra" in result.stderr


def test_the_manuals_example_runs(redis, capsys):
    code = example("queues.md", "from dedupsite.frontier import open_queue")
    exec(code.replace("redis://localhost:6379/0", redis.url), {})
    assert capsys.readouterr().out == "https://example.com/news\n"
