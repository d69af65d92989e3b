"""What holds on every store."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from filters import FilterError
from similarity import cluster_texts, open_text_filter
from similarity.lsh.matching import BUCKET_DEPTH
from similarity.text_filter import filter as filter_module
from similarity.text_filter.store import Table
from tests.support.texts import article, edited, plain_similarity

A, B, C = map(article, "abc")
SHORT = [
    "",
    " ",
    "",
    "!!",
    "??",
    "!!",
    "Hi",
    "hi!",
    "hi you",
    "you hi",
    "ＨＩ　you",
    "你好",
    "你好。",
]
SHORT += [
    "好",
    "a b c",
    "a b c d",
    "a b d",
    "\ud800",
    "\ud800",
    "café au lait",
    "cafe\u0301 AU lait",
]


def numbered(texts):
    return [(str(n), text) for n, text in enumerate(texts)]


def mixed_texts():
    """Windows that slide over articles, so that pairs lie on both sides of any threshold."""
    rng, texts = random.Random(1), [*SHORT]
    for n in range(8):
        whole = article(n, 120, chinese=n % 2)
        size = len(whole) // 2
        texts += [whole[start : start + size] for start in rng.sample(range(size), 10)]
    rng.shuffle(texts)
    return texts


def crowd(count, start=0):
    """Texts that share so much boilerplate that they are nearly, but not quite, copies."""
    return [f"{article('frame', 60)} {article(n, 40)}" for n in range(start, start + count)]


def as_neardup(texts, threshold=None):
    answers = [None] * len(texts)
    for cluster in cluster_texts(texts, threshold=threshold):
        for member in cluster.members[1:]:
            answers[member.position] = (str(cluster.representative), member.similarity)
    return answers


@pytest.mark.parametrize("chinese", [False, True])
def test_a_near_copy_gets_the_first_key_and_its_similarity_and_is_not_stored(seen, chinese):
    text = article(1, chinese=chinese)
    assert seen.add("一\ud800", text) is None
    assert seen.add("other", article(2, chinese=chinese)) is None
    match = seen.add("copy", edited(text))
    assert (match.key, match.similarity) == ("一\ud800", plain_similarity(text, edited(text)))
    assert len(seen) == 2


def test_find_stores_nothing(seen):
    assert (seen.find(A), seen.find(A), len(seen), seen.add_many([])) == (None, None, 0, [])
    seen.add("", A)
    assert seen.find(A) == ("", 1)


@pytest.mark.parametrize("step", [300_000, 5000, 1])
@pytest.mark.parametrize("threshold", [0.5, 0.8])
@pytest.mark.sampled(every=5)
def test_it_finds_what_neardup_finds_however_the_batch_is_cut(url, step, threshold, monkeypatch):
    monkeypatch.setattr(filter_module, "_STEP_CHARACTERS", step)
    texts = mixed_texts()
    expected = as_neardup(texts, threshold)
    assert 20 < expected.count(None) < len(texts) - 20
    with open_text_filter(url, threshold=threshold) as seen:
        assert seen.add_many(iter(numbered(texts))) == expected
        assert len(seen) == expected.count(None)


def test_a_new_text_replaces_that_of_its_key_and_a_copy_changes_nothing(seen):
    seen.add_many([("a", A), ("b", B)])
    assert seen.add("a", A) == ("a", 1)
    assert seen.add("a", B) == ("b", 1)
    assert seen.find(A) == ("a", 1)
    assert seen.add("a", C) is None
    assert (seen.find(A), seen.find(C), len(seen)) == (None, ("a", 1), 2)


def test_a_new_version_is_no_copy_of_itself_but_can_be_one_of_another(seen):
    seen.add_many([("a", A), ("b", B)])
    assert seen.find(edited(A), ignore_key="a") is None
    assert seen.find(edited(A), ignore_key="b").key == "a"
    assert seen.add("a", edited(A), ignore_own=True) is None
    assert seen.add("a", edited(B), ignore_own=True).key == "b"
    assert (seen.find(edited(A)), len(seen)) == (("a", 1), 2)


@pytest.mark.parametrize("ignore_own", [False, True])
def test_a_batch_with_known_and_repeated_keys_is_answered_as_single_calls_are(seen, ignore_own):
    rng = random.Random(2)
    topics = [rng.randrange(12) for _ in range(60)]
    pairs = [(str(rng.randrange(12)), edited(article(t), n)) for n, t in enumerate(topics)]
    stored, expected = {}, []
    for (key, _), topic in zip(pairs, topics, strict=True):
        near = [k for k in stored if stored[k] == topic and not (ignore_own and k == key)]
        expected.append(near[0] if near else None)
        if not near:
            stored[key] = topic
    assert [m and m.key for m in seen.add_many(pairs, ignore_own=ignore_own)] == expected
    assert len(seen) == len(stored)


def test_earlier_versions_of_a_key_do_not_crowd_out_its_text(seen):
    assert not any(seen.add_many([("a", A)] * (BUCKET_DEPTH + 1), ignore_own=True))
    assert (seen.find(A), len(seen)) == (("a", 1), 1)


@pytest.mark.slow
def test_in_a_crowd_it_finds_what_neardup_finds_and_reads_no_more_as_it_grows(seen, monkeypatch):
    read, get = [], seen._store.get

    def counted(table, keys):
        rows = get(table, keys)
        read.extend(rows.values())
        assert table != Table.BUCKETS or all(len(v) <= 8 * BUCKET_DEPTH for v in rows.values())
        return rows

    def bytes_read():
        read.clear()
        for text in crowd(30, -30):
            assert seen.find(text) is None
        return sum(map(len, read))

    monkeypatch.setattr(seen._store, "get", counted)
    texts = crowd(6000)
    texts += map(edited, texts[:100])
    pairs = numbered(texts)
    answers, early = seen.add_many(pairs[:2000]), bytes_read()
    answers += seen.add_many(pairs[2000:])
    assert answers == as_neardup(texts)
    assert [match.key for match in answers[6000:]] == [key for key, _ in pairs[:100]]
    assert bytes_read() < 1.2 * early


@pytest.mark.slow
def test_an_exact_copy_is_found_though_later_texts_fill_all_of_its_buckets(seen):
    frame = article("frame", 60)
    seen.add("frame", frame)
    seen.add_many(numbered(f"{frame} {article(n, 62)}" for n in range(4000)))
    assert seen.find(frame.upper()) == ("frame", 1)


def test_of_threads_that_add_near_copies_one_is_told_that_it_is_new(seen):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda n: seen.add(str(n), edited(A, n)), range(12)))
    assert (answers.count(None), len(seen)) == (1, 1)


@pytest.mark.parametrize(
    ("bad", "said"),
    [((1, A), "key must be str, not int"), (("b", b"x"), "not bytes"), ("ab", "takes pairs")],
)
def test_a_bad_pair_is_named_and_nothing_is_stored(seen, bad, said):
    with pytest.raises(TypeError, match=said):
        seen.add_many([("a", A), bad])
    assert len(seen) == 0


def test_a_closed_filter_says_so(seen):
    seen.close()
    with pytest.raises(FilterError, match="is closed"):
        seen.add("a", A)
