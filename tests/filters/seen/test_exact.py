import subprocess
import sys
from hashlib import md5

import pytest
from redis import Redis

from filters import FilterError, open_filter
from filters.urls.fingerprints import fingerprint
from tests.support.commands import wait_for


@pytest.mark.parametrize(
    ("options", "item", "expected"),
    [
        ("digest=md5", "123", "202cb962ac59075b964b07152d234b70"),
        ("digest=md5", "哈哈", "8c8fa3529ee34d4e69a0baafb7069da3"),
        ("digest=md5-16", "hello", "bc4b2a76b9719d91"),
        ("digest=sha1", "abc", "a9993e364706816aba3e25717850c26c9cd0d89d"),
        ("digest=sha256&digest_size=10", "abc", "ba7816bf8f01cfea4141"),
        ("", "abc", fingerprint("abc").hex()),
    ],
)
@pytest.mark.parametrize("backend", ["redis?encoding=hex"])
def test_known_digests_are_what_redis_holds(url, redis, options, item, expected):
    with open_filter(f"{url}&{options}", name=expected) as seen:
        seen.add(item)
        assert seen.hexdigest(item) == expected
    assert Redis.from_url(redis.url).smembers(expected) == {expected.encode()}


def test_another_crawlers_set_is_read_and_extended_if_it_is_what_the_caller_says(redis):
    client = Redis.from_url(redis.url)
    client.sadd("spider:seen", md5(b"old").hexdigest())
    url = f"redis://?unix_socket={redis.url[7:].partition('?')[0]}&name=spider:seen"
    with pytest.raises(FilterError, match="say which digest"):
        open_filter(url)
    with pytest.raises(FilterError, match="not sha1 of 20 bytes in lower-case hex"):
        open_filter(url, digest="sha1", encoding="hex")
    with open_filter(url, digest="md5", encoding="hex") as seen:
        assert seen.add_many(["old", "new"]) == [True, False]
    assert client.sismember("spider:seen", md5(b"new").hexdigest())


@pytest.mark.parametrize("scheme", ["unix", "unix+bloom"])
def test_a_redis_that_is_down_or_has_lost_the_filter_raises(redis_server, scheme):
    url = redis_server.url.replace("unix", scheme, 1)
    seen, client = open_filter(url), Redis.from_url(redis_server.url)
    seen.add("a")
    client.client_kill_filter(skipme=True)
    assert seen.add("a")
    client.flushall()
    with pytest.raises(FilterError, match="lost its data"):
        seen.add("a")
    redis_server.ask_to_stop()
    redis_server.await_stop()
    for call in (
        lambda: seen.add("a"),
        lambda: "a" in seen,
        seen.__len__,
        lambda: open_filter(url),
    ):
        with pytest.raises(FilterError, match="in Redis cannot be used"):
            call()


@pytest.mark.parametrize("backend", ["redis"])
def test_a_batch_that_fails_midway_gives_the_answers_that_were_recorded(opened, redis):
    def digests_and_then_a_loss(items):
        if b"c" in items:
            Redis.from_url(redis.url).delete(seen._keys[0])
        return digests(items)

    seen = opened()
    seen._batch, digests, seen._digests = 2, seen._digests, digests_and_then_a_loss
    with pytest.raises(FilterError) as failure:
        seen.add_many(["a", "a", "c"])
    assert failure.value.answers == (False, True)


@pytest.mark.server
@pytest.mark.parametrize("backend", ["mysql"])
def test_mysql_reconnects_after_an_idle_drop_and_raises_when_it_cannot(opened, url, mysql):
    cursor, seen = mysql[0], opened()
    seen.add("a")
    seen._run("SET SESSION wait_timeout = 1")
    watch = (
        f"SELECT 1 FROM information_schema.processlist WHERE id = {seen._connection.thread_id()}"
    )
    wait_for(lambda: not cursor.execute(watch))
    assert seen.add_many(["a", "b"]) == [True, False]
    cursor.execute(f"DROP TABLE {seen._table}")
    for call in (lambda: seen.add("a"), opened, lambda: open_filter(url.replace(".sock", ".gone"))):
        with pytest.raises(FilterError, match="in MySQL cannot be used"):
            call()


@pytest.mark.parametrize("backend", ["bdb"])
def test_berkeley_db_refuses_a_second_writer(opened):
    with opened(), pytest.raises(FilterError, match="one writer at a time"):
        opened()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "seen.db").unlink(), "seen.db is missing"),
        (lambda folder: (folder / "seen.db").write_bytes(bytes(4096)), "cut short"),
        (lambda folder: (folder / "parameters.json").unlink(), "parameters.json is missing"),
        (lambda folder: (folder / "parameters.json").write_text("{"), "cannot be read"),
        (lambda f: (f / "parameters.json").write_text('{"version": 2, "kind": ""}'), "version 2"),
        (lambda f: (f / "seen.db").write_bytes(b"x" * (f / "seen.db").stat().st_size), "cannot be"),
    ],
)
@pytest.mark.parametrize("backend", ["bdb"])
def test_a_damaged_berkeley_db_is_an_error_every_time(opened, tmp_path, damage, cause):
    with opened() as seen:
        seen.add_many(map(str, range(2000)))
    damage(tmp_path / "seen")
    for _ in range(2):
        with pytest.raises(FilterError, match=cause):
            opened()


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("/tmp/seen", {}, "must start with one of memory://"),
        ("memory://x", {}, "takes no path"),
        ("memory://?capacity=5", {}, "no option 'capacity'"),
        ("memory://", {"digest": "crc32"}, "digest must be one of"),
        ("memory://", {"digest": "md5", "digest_size": 4}, "from 8 to 16 bytes"),
        ("memory://", {"name": ""}, "not empty"),
        ("bloom://?capacty=5", {}, "no option 'capacty'"),
        ("bloom://", {"capacity": 1.5}, "a whole number"),
        ("bloom://", {"capacity": 0}, "from 1 to"),
        ("bloom://", {"error_rate": 1}, "below 1"),
        ("bloom://?scalable=maybe", {}, "true or false"),
        ("unix:///nowhere?capacty=5", {}, "unknown option: 'capacty'"),
        ("unix:///nowhere?decode_responses=1", {}, "cannot have the option"),
        ("redis://127.0.0.1/seen", {}, "the database's number"),
    ],
)
def test_a_bad_url_or_option_is_named(url, options, cause):
    with pytest.raises(ValueError, match=cause):
        open_filter(url, **options)


def test_only_the_chosen_backend_is_loaded_and_a_missing_driver_names_its_extra(tmp_path):
    code = (
        "import sys, filters; filters.open_filter('memory://').add('a')\n"
        "assert not {'django', 'numba', 'redis', 'MySQLdb'} & set(sys.modules)\n"
        f"sys.modules['berkeleydb'] = None; filters.open_filter('bdb://{tmp_path}/seen')"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.endswith("bdb:// needs dedupsite installed with its [bdb] extra\n")


@pytest.mark.parametrize("scheme", ["redis", "redis+bloom", "mysql"])
@pytest.mark.parametrize("password", ["sec/ret", "sec#ret", "sec?ret"])
def test_an_unescaped_password_is_not_quoted(scheme, password):
    with pytest.raises(ValueError, match="percent-encode") as caught:
        open_filter(f"{scheme}://:{password}@127.0.0.1/0")
    assert "sec" not in str(caught.value)
