"""What holds on every backend."""

import multiprocessing
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from filters import FilterError, unique

MYSQL = pytest.param("mysql", marks=pytest.mark.server)
GROWING = "capacity=20&scalable=true&error_rate=1e-9"
SHARED = ["redis", "redis?encoding=hex&digest=md5-16", MYSQL, "file", "redis+bloom"]
SHARED += [f"file?{GROWING}", f"redis+bloom?{GROWING}"]
STORED = [*SHARED, "bdb", "bdb?method=hash&digest=sha256"]
EVERY = [*STORED, "memory", "bloom", f"bloom?{GROWING}"]
FORK = multiprocessing.get_context("fork")


def is_bloom(seen):
    return hasattr(seen, "fill")


def numbered(start, end):
    return [f"item {n}" for n in range(start, end)]


@pytest.mark.parametrize("batch", [7, None])
@pytest.mark.parametrize("backend", EVERY)
def test_it_answers_as_a_set_does(opened, batch):
    rng, model = random.Random(1), set()
    pool = [
        "",
        " ",
        "a",
        "A",
        "a ",
        "é",
        "哈哈",
        "\0",
        "\ud800",
        "x" * 100_000,
        b"\xff",
        *numbered(0, 200),
    ]
    with opened() as seen:
        seen._batch = batch or seen._batch
        assert seen.add_many([]) == []
        for turn in range(40):
            items = rng.choices(pool, k=rng.choice([1, 30]))
            expected = [item in model or bool(model.add(item)) for item in items]
            assert (seen.add_many(iter(items)) if items[1:] else [seen.add(*items)]) == expected
            item = rng.choice(pool)
            assert (item in seen, len(seen)) == (item in model, len(model))
            if turn == 25:
                seen.clear()
                model.clear()
            elif not is_bloom(seen):
                seen.discard(item)
                model.discard(item)
        assert [seen.add("字"), seen.add("字".encode())] == [False, True]
    seen.close()
    with pytest.raises(FilterError, match="is closed"):
        seen.add("a")


@pytest.mark.parametrize("backend", EVERY)
def test_what_is_no_item_is_refused_and_nothing_is_recorded(opened):
    with opened() as seen:
        for call in (
            seen.add,
            seen.__contains__,
            seen.discard,
            lambda bad: seen.add_many(["a", bad]),
        ):
            with pytest.raises(TypeError, match="must be str or bytes, not int"):
                call(1)
        with pytest.raises(TypeError, match="for one, use add"):
            seen.add_many("abc")
        assert len(seen) == 0


@pytest.mark.parametrize("backend", EVERY)
def test_threads_get_each_item_as_new_once(opened):
    with opened() as seen, ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: [*map(seen.add, numbered(0, 60))], range(4))
        assert [each.count(False) for each in zip(*answers, strict=True)] == [1] * 60


@pytest.mark.parametrize("backend", STORED)
def test_it_reopens_with_its_contents_and_names_keep_filters_apart(opened, tmp_path):
    names = [f"{tmp_path}/{name}"[-40:] for name in ("a`'{", "A`'{")]
    with opened(name=names[0]) as first, opened(name=names[1]) as second:
        first.add_many(numbered(0, 100))
        assert not second.add("item 0")
        second.clear()
    with opened(name=names[0]) as again:
        assert (len(again), again.add_many(numbered(99, 101))) == (100, [True, False])


@pytest.mark.parametrize("backend", ["redis", MYSQL, "bdb", "file", "redis+bloom"])
def test_other_parameters_are_refused_by_name_and_nothing_is_wiped(opened, backend):
    bloom = backend in ("file", "redis+bloom")
    own, other = (
        ({"capacity": 50}, {"capacity": 60}) if bloom else ({"digest": "md5"}, {"digest": "sha1"})
    )
    with opened(**own) as seen:
        seen.add("a")
    with pytest.raises(
        FilterError, match="capacity=50, not 60" if bloom else "digest='md5', not 'sha1'"
    ):
        opened(**other)
    for options in (own, {}):
        with opened(**options) as seen:
            assert "a" in seen


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize(
    "backend", ["redis", MYSQL, "file", "redis+bloom", "file?capacity=999&scalable=1"]
)
def test_four_processes_get_each_of_the_same_items_as_new_once(opened):
    items, (results, start) = numbered(0, 50_000), (FORK.Queue(), FORK.Barrier(4))

    def add_all(number):
        start.wait()
        # Two go on with their parent's filter, and two open their own.
        seen = inherited if number % 2 else opened()
        mine = items[::-1] if number == 3 else items
        answers = [seen.add(item) for item in mine[:100]]
        for at in range(100, len(mine), 998):
            answers += seen.add_many(mine[at : at + 998])
        results.put([item for item, known in zip(mine, answers, strict=True) if not known])

    with opened() as inherited:
        assert "warm" not in inherited
        children = [FORK.Process(target=add_all, args=(number,)) for number in range(4)]
        for child in children:
            child.start()
        new = [item for _ in children for item in results.get(timeout=100)]
        assert len(new) == len(set(new)) == len(inherited)
        assert len(new) >= (49_900 if is_bloom(inherited) else 50_000)
    for child in children:
        child.join()


@pytest.mark.parametrize("backend", STORED)
def test_what_was_added_before_a_kill_is_there_afterwards(opened):
    done, tell = FORK.Pipe(duplex=False)

    def add_for_ever():
        seen = opened()
        for start in range(0, 10**9, 200):
            seen.add_many(numbered(start, start + 200))
            tell.send(start + 200)

    child = FORK.Process(target=add_for_ever)
    child.start()
    tell.close()
    while (count := done.recv()) < 1000:
        pass
    os.kill(child.pid, signal.SIGKILL)
    child.join()
    with opened() as seen:
        assert len(seen) >= count
        assert all(seen.add_many(numbered(0, count)))
        assert not seen.add("another")


@pytest.mark.parametrize("backend", ["memory"])
def test_unique_is_lazy_and_can_use_a_filter(opened):
    items = iter(["a", "A", "b", "a", "c"])
    firsts = unique(items, key=str.lower)
    assert (next(firsts), next(firsts), next(items)) == ("a", "b", "a")
    assert list(unique([3, 1, 3, (1, 2)])) == [3, 1, (1, 2)]
    with opened() as seen:
        assert [list(unique(text, seen=seen)) for text in ("aba", "bc")] == [["a", "b"], ["c"]]


@pytest.mark.parametrize("backend", EVERY)
def test_asking_about_many_items_records_none(opened):
    with opened() as seen:
        seen.add_many(["a", "c"])
        assert seen.contains_many(["a", "b", "b", "c"]) == [True, False, False, True]
        assert (len(seen), seen.contains_many([])) == (2, [])
