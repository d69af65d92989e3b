import random

import numpy as np
import pytest

from similarity import cluster_texts, cluster_urls, hamming, simhash
from similarity.lsh import matching as leaders
from similarity.lsh.methods import Method, banding_for
from similarity.lsh.signatures import sign
from similarity.texts.words import Runs
from tests.support.texts import article, edited, framed, plain_similarity


def groups(texts, *arguments, **options):
    clusters = cluster_texts(texts, *arguments, **options)
    return [[member.position for member in cluster.members] for cluster in clusters]


@pytest.mark.parametrize("chinese", [False, True])
def test_near_copies_join_the_first_with_their_exact_similarity_and_distance(chinese):
    a, b = (article(n, chinese=chinese) for n in range(2))
    (cluster,) = cluster_texts([b, a, edited(a), a])
    distance = hamming(simhash(a, 256), simhash(edited(a), 256))
    assert cluster.representative == 1
    assert cluster.members == [(1, 1, 0), (2, plain_similarity(a, edited(a)), distance), (3, 1, 0)]


def test_there_are_no_chains():
    words = article(1, 1000).split()
    texts = [" ".join(words[start : start + 200]) for start in range(0, 800, 20)]
    clusters = cluster_texts(texts)
    assert len(clusters) > 5
    for cluster in clusters:
        leader = texts[cluster.representative]
        assert all(plain_similarity(leader, texts[m.position]) >= 0.5 for m in cluster.members)


def test_the_simhash_method_leaves_no_two_leaders_within_the_distance():
    texts = [edited(article(n % 3, 300), n) for n in range(60)]
    prints = [simhash(text) for text in texts]
    clusters = cluster_texts(texts, "simhash", 4)
    followers = {m.position for c in clusters for m in c.members if m.position != c.representative}
    leading = [f for n, f in enumerate(prints) if n not in followers]
    assert followers
    assert all(hamming(a, b) > 4 for n, a in enumerate(leading) for b in leading[:n])
    for c in clusters:
        for m in c.members:
            assert m.distance == hamming(prints[m.position], prints[c.representative]) <= 4


def test_odd_texts_match_only_their_exact_copies():
    odd = [
        "",
        " ",
        "...",
        "?!",
        "😀",
        "🎉",
        "cat",
        "dog",
        "cat dog",
        "ha " * 10_000,
        "ho " * 10_000,
    ]
    odd += ["مرحبا بالعالم", "وداعا يا صديقي", "สวัสดีชาวโลก", "ลาก่อนเพื่อน", "<p><b", "\ud800", "\0"]
    assert groups(odd) == groups(odd, "simhash") == []
    assert groups(odd * 2) == [[n, n + len(odd)] for n in range(len(odd))]


def test_a_hosts_boilerplate_does_not_count_from_twenty_texts_on():
    pages = [framed(article(n)) for n in range(19)] + [framed(edited(article(0)))]
    assert groups(pages, hosts=["a"] * 20) == [[0, 19]]
    assert groups(pages, hosts=["a"] * 19 + ["b"]) == groups(pages) == [[*range(20)]]


def test_pages_with_little_but_boilerplate_are_compared_whole():
    missing = [framed(f"Not found. {n} views") for n in range(30)]
    pages = [*missing, framed(article(1)), framed(article(2))]
    assert groups(pages, hosts=["a"] * 32) == [[*range(30)]]


def test_a_crowd_of_alike_pages_costs_a_bounded_number_of_comparisons(monkeypatch):
    compared, jaccard = [], leaders.jaccard
    monkeypatch.setattr(leaders, "jaccard", lambda *sets: compared.append(1) or jaccard(*sets))
    crowd = [f"{article(0, 100)} {article(n, 60)}" for n in range(1, 1500)]
    assert groups([*crowd, edited(crowd[0])]) == [[0, len(crowd)]]
    assert len(crowd) < len(compared) <= 16 * len(crowd)


@pytest.mark.parametrize("threshold", [0.2, 0.3, 0.5, 0.7, 0.8])
@pytest.mark.parametrize(("above", "least"), [(0, 0.85), (0.1, 0.99)])
def test_pairs_at_and_above_the_threshold_are_found_as_promised(threshold, above, least):
    pairs, shared = 2000, round(200 * (threshold + above))
    size = (200 + shared) // 2
    pool = np.random.default_rng(1).integers(0, 2**64, (pairs, 200), np.uint64)
    a, b = (
        sign(Runs(half.flatten(), np.arange(pairs + 1) * size), Method.of(threshold=threshold))
        for half in (pool[:, :size], pool[:, -size:])
    )
    close = np.bitwise_count(a.simhashes ^ b.simhashes).sum(1) <= banding_for(threshold).distance
    assert ((a.keys == b.keys).any(1) & close).mean() >= least


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("minhash",), "combined or simhash"),
        (("combined", 3), "from 0.1 to 1"),
        (("combined", float("nan")), "from 0.1 to 1"),
        (("simhash", 0.5), "whole number of bits"),
    ],
)
def test_a_bad_method_or_threshold_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        cluster_texts([], *arguments)


@pytest.mark.parametrize(
    ("first", "second", "together"),
    [
        ("a.com/blog/how-to-clean-a-url-list", "a.com/blog/how-to-clean-a-url-list-2", True),
        ("a.com/blog/how-to-clean-a-url-list", "a.com/blog/how-to-clean-a-url-list/amp/", True),
        ("a.com/news/如何清理网址列表", "a.com/news/如何清理网址列表吧", True),
        ("a.com/blog/how-to-clean-a-url-list", "b.com/blog/how-to-clean-a-url-list", False),
        ("a.com/blog/how-to-clean", "a.com:8080/blog/how-to-clean", False),
        ("a.com/account/login", "a.com/account/logout", False),
        ("a.com/a/b/c/d/e/f/g/h/i/login", "a.com/a/b/c/d/e/f/g/h/i/logout", False),
        ("a.com/login?a=1&b=2&c=3&d=4&e=5", "a.com/logout?a=1&b=2&c=3&d=4&e=5", False),
        ("a.com/s?q=%D6%D0%CE%C4%B9%FA", "a.com/s?q=%CE%C4%D6%D0%B9%FA", False),
        ("a.com/", "a.com/-", False),
    ],
)
def test_urls_of_one_host_with_nearly_the_same_tokens_cluster(first, second, together):
    urls = [f"https://{second}", f"https://{first}"]
    found = [(c.representative, c.members) for c in cluster_urls(urls, "simhash")]
    assert found == [(urls[1], urls)] * together


def test_clusters_of_near_urls_depend_on_neither_order_nor_other_hosts():
    rng = random.Random(1)
    paths = {"/".join(rng.sample("abcdefghijk", 7)) for _ in range(300)}
    urls = [f"https://example.com/{path}/page" for path in sorted(paths)]
    mixed = rng.sample([*urls, *(url.replace("example", "other") for url in urls)], 2 * len(urls))
    alone, among = (
        {
            (c.pattern, *sorted(c.members))
            for c in cluster_urls(some, "simhash")
            if "exa" in c.pattern
        }
        for some in (urls, mixed)
    )
    assert alone == among
    assert len(alone) > 20
