from hashlib import sha256

import numpy as np
import pytest
from redis import Redis

from filters import CapacityWarning, FilterError, open_filter
from filters.seen.bloom import kernels
from filters.seen.bloom import redis as in_redis

ITEMS = [f"https://example.com/{n}" for n in range(1500)]
GROWING = {"capacity": 100, "error_rate": 0.01, "scalable": True, "salt": "pepper"}


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.01, 0.001])
@pytest.mark.parametrize(
    "options", [{"capacity": 1_000_000}, {"capacity": 10_000, "scalable": True}]
)
def test_a_million_items_give_no_false_negative_and_the_error_rate_that_was_asked_for(
    options, rate
):
    items = [b"in %d" % n for n in range(1_000_000)]
    with open_filter("bloom://", error_rate=rate, **options) as seen:
        seen.add_many(items)
        assert all(seen.add_many(items))
        stages, strangers = (
            seen._stages(),
            seen._layout.hashes([b"out %d" % n for n in range(300_000)]),
        )
        bits = np.unpackbits(seen._bits)[kernels.positions(stages, strangers)]
        in_a_stage = [part.all(1) for part in np.split(bits, np.cumsum(stages[:-1, 2]), axis=1)]
        measured = np.any(in_a_stage, 0).mean()
        assert [b"out %d" % n in seen for n in range(3000)] == np.any(in_a_stage, 0)[:3000].tolist()
        assert measured <= 1.25 * rate
        assert seen.current_error_rate == pytest.approx(measured, rel=0.2)
        assert 0.4 < seen.fill < 0.52


@pytest.mark.parametrize("backend", ["redis+bloom"])
def test_memory_a_file_and_pieces_in_redis_have_the_same_frozen_bits(
    opened, redis, tmp_path, monkeypatch
):
    monkeypatch.setattr(in_redis, "PIECE_BITS", 4096)
    urls = ("bloom://", f"bloom://{tmp_path}/seen")
    filters = [opened(name="pieces", **GROWING), *(open_filter(url, **GROWING) for url in urls)]
    answers = [seen.add_many(ITEMS) for seen in filters]
    assert answers[0] == answers[1] == answers[2]
    assert len({(len(seen), seen.fill, seen.current_error_rate) for seen in filters}) == 1

    bits, client = filters[1]._bits.tobytes(), Redis.from_url(redis.url)
    pieces = [
        client.get(f"{{pieces}}:dedupsite:{n}").ljust(512, b"\0")
        for n in range(-(-len(bits) // 512))
    ]
    assert len(pieces) > 3
    assert b"".join(pieces)[: len(bits)] == (tmp_path / "seen").read_bytes()[4096:] == bits
    assert sha256((tmp_path / "seen").read_bytes()).hexdigest()[:16] == "089134cc7cb5372c"
    filters[0].clear()
    assert client.keys("{pieces}*") == [b"{pieces}:dedupsite"]


@pytest.mark.parametrize("backend", ["file", "redis+bloom"])
def test_a_handle_follows_the_growth_and_the_clearing_that_another_does(opened):
    with opened(**GROWING) as first, opened() as second:
        first.add_many(ITEMS)
        assert ITEMS[-1] in second
        first.clear()
        assert (second.add(ITEMS[-1]), ITEMS[-1] in first, len(first)) == (False, True, 1)


@pytest.mark.parametrize("backend", ["redis+bloom"])
def test_a_filter_beyond_the_size_of_a_redis_string_is_split(opened, redis):
    with opened(name="large", capacity=400_000_000, error_rate=0.001) as seen:
        assert seen._layout.size(0) > 512 * 2**20
        assert [seen.add("a"), seen.add("a"), "b" in seen] == [False, True, False]
        assert len(Redis.from_url(redis.url).keys("{large}:dedupsite:*")) > 5
        seen.clear()


def test_salts_give_other_errors():
    errors = []
    for salt in ("a", 1):
        with open_filter("bloom://", capacity=500, error_rate=0.1, salt=salt) as seen:
            seen.add_many(ITEMS[:500])
            errors.append({item for item in ITEMS[500:] if item in seen})
    assert len(errors[0] & errors[1]) < len(errors[0]) / 3


@pytest.mark.parametrize("backend", ["bloom", "file", "redis+bloom"])
def test_a_fixed_filter_warns_once_past_its_capacity_and_cannot_discard(opened):
    with opened(capacity=100) as seen, pytest.warns(CapacityWarning, match="of 100") as warned:  # noqa: PT031
        seen.add_many(ITEMS[:100])
        assert not warned
        seen.add_many(ITEMS[100:110])
        seen.add("more")
        with pytest.raises(NotImplementedError, match="cannot forget"):
            seen.discard("more")
    assert [warning.filename for warning in warned] == [__file__]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "it is empty"),
        (lambda whole: b"https://example.com/\n", "not a Bloom filter"),
        (lambda whole: whole[:100], "header is cut short"),
        (lambda whole: whole.replace(b"0.01", b"0.02"), "header is cut short or changed"),
        (lambda whole: whole[:-8], "bytes of bits"),
        (lambda whole: whole[:4096].ljust(len(whole), b"\0"), "too few bits"),
    ],
)
def test_a_damaged_file_is_an_error_and_is_left_as_it_is(tmp_path, damage, cause):
    path = tmp_path / "seen"
    with open_filter(f"bloom://{path}", **GROWING) as seen:
        seen.add_many(ITEMS[:1000])
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(FilterError, match=cause):
        open_filter(f"bloom://{path}")
    assert path.read_bytes() == damaged


def test_a_clearing_that_was_killed_is_finished_by_the_next_user(tmp_path):
    with open_filter(f"bloom://{tmp_path}/seen") as seen:
        seen.add("a")
        seen._items[0] = -1
    with open_filter(f"bloom://{tmp_path}/seen") as seen:
        assert ("a" in seen, len(seen)) == (False, 0)


def test_a_filter_whose_capacity_nobody_chose_grows(tmp_path):
    for name, options, scalable in (("usual", {}, True), ("sized", {"capacity": 10}, False)):
        open_filter(f"bloom://{tmp_path}/{name}", **options).close()
        with open_filter(f"bloom://{tmp_path}/{name}", scalable=scalable) as seen:
            assert not seen.add("a")
