import random
import subprocess
import sys
from hashlib import sha256

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from similarity import HammingIndex, hamming, simhash
from similarity.lsh.methods import Method
from similarity.lsh.signatures import Signatures, sign, simhashes, weighted_simhash
from similarity.texts.characters import normalised
from similarity.texts.shingles import shingle_sets
from similarity.texts.words import words_of
from tests.support.texts import article, edited, plain_words

FROZEN = {
    "cat": "5a98666fd348ffb7513d2f9315c5b55bb6080e7ca7ebb9d011b84fbaf995c3e9",
    "The quick brown fox jumps": "1d7c6b568268020f29272184db92db968c84c0aa02504d625f3c3428ec0af9a5",
    "网页去重的方法": "7532d0a679506218901d5d7bf4ee1fbde575347406645c60c0cdf8989b753d1f",
    (("a", 2.5), "b", "c"): "18ca5aacde7ff563d2002d5a78302dcabc848a3a0f43a387dedc2d7b295fe7a5",
}


@pytest.mark.parametrize(("content", "expected"), FROZEN.items())
def test_fingerprints_are_frozen_and_a_short_one_is_the_top_of_a_long_one(content, expected):
    whole = int(expected, 16)
    assert [simhash(content, bits) for bits in (64, 128, 256)] == [
        whole >> 192,
        whole >> 128,
        whole,
    ]


@pytest.mark.parametrize(
    ("method", "expected"), [("combined", "3db6fe2e7eb674df"), ("simhash", "e65d930991d17a6d")]
)
def test_stored_signatures_are_frozen_and_read_back_whole(method, expected):
    signed = sign(shingle_sets(["The quick brown fox jumps", "!"]), Method.of(method))
    stored = signed.as_bytes()
    assert sha256(b"".join(stored[0])).hexdigest()[:16] == expected
    again = Signatures.from_bytes(stored, Method.of(method))
    assert (again.keys[0] == signed.keys[0]).all()
    assert (again.simhashes == signed.simhashes).all()
    assert again.empty.tolist() == [False, True]


def test_compiled_code_is_loaded_only_when_used():
    code = (
        "import sys, similarity; similarity.cluster_urls(['https://example.com/']);"
        "assert similarity.hamming(5, 6) == 2; assert not {'numba', 'numpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


_AWKWARD = [
    *"aAßİ1 .…½㍿ﬁΣς中文ｶﾞか\u3099각\u1100\u1161\u11a8é\u0301กั้ب\u064e😀\ufe0f<\u0338¨",
    "\ud800",
    "x" * 16,
]


@given(st.lists(st.lists(st.sampled_from(_AWKWARD) | st.characters()).map("".join), max_size=4))
def test_the_tables_split_and_normalise_as_the_definition_does(texts):
    def hashed(word):
        value = 0xCBF29CE484222325
        for character in word:
            value = (value ^ ord(character)) * 0x100000001B3 % 2**64
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            value = (value ^ value >> shift) * factor % 2**64
        return value

    words = words_of(texts)
    assert [words.run(n).tolist() for n in range(len(texts))] == [
        [*map(hashed, plain_words(text))] for text in texts
    ]


def test_case_width_punctuation_and_repeats_do_not_count():
    assert simhash("Ｈｅｌｌｏ, WORLD -- straße!") == simhash("hello world STRASSE")
    assert simhash("a b c a b c a b c") == simhash("a b c a b")
    assert simhash("数据 去重") == simhash("数，据去。重") != simhash("据数去重")
    assert simhash("?! 😀") == simhash("") == simhash([]) == 0


@pytest.mark.parametrize("words", [1, 4, 257, 258, 2000])
def test_the_fast_counters_agree_with_weights_of_one(words):
    sets = shingle_sets([article(1, words)])
    assert (simhashes(sets)[0] == weighted_simhash(sets.hashes, np.ones(len(sets.hashes)))).all()


def test_an_edit_moves_few_bits_and_another_text_half():
    text = article(1, 400)
    assert hamming(simhash(text, 256), simhash(edited(text), 256)) < 25
    assert hamming(simhash(text, 256), simhash(article(2, 400), 256)) > 100


def test_features_can_be_weighted_in_any_form():
    assert simhash({"a": 3, "b": 1, "c": 1}) == simhash(["a"]) == simhash([b"a"])
    assert simhash([("a", 2), "b", "c", "d"]) == simhash(iter("aabcd")) != simhash(["a"])
    assert simhash({"a": -1}) == simhash(["a"]) ^ (2**64 - 1)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: simhash("a", 32), ValueError, "64, 128 or 256"),
        (lambda: simhash(b"a"), TypeError, "decode it"),
        (lambda: simhash([1]), TypeError, "not int"),
        (lambda: simhash({"a": float("nan")}), ValueError, "finite"),
        (lambda: hamming(-1, 0), ValueError, "signed column"),
        (lambda: HammingIndex([2**64]), ValueError, r"2\*\*64 - 1"),
        (lambda: HammingIndex().near(-1), ValueError, "from 0"),
        (lambda: HammingIndex(distance=65), ValueError, "from 0 to 64"),
    ],
)
def test_bad_arguments_are_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


@settings(max_examples=60)
@given(st.sampled_from([64, 128, 256]), st.integers(0, 12) | st.integers(0, 64), st.integers())
def test_the_index_returns_exactly_what_brute_force_does(bits, distance, seed):
    rng = random.Random(seed)
    centres = [0, 2**bits - 1, rng.getrandbits(bits)]

    def near_a_centre():
        flips = rng.sample(range(bits), min(bits, rng.randint(0, distance + 1)))
        return rng.choice(centres) ^ sum(1 << bit for bit in flips)

    stored = [near_a_centre() for _ in range(300)]
    index = HammingIndex(stored[:250], distance=distance, bits=bits)
    assert [index.add(fingerprint) for fingerprint in stored[250:]] == [*range(250, len(index))]
    for query in [*centres, *(near_a_centre() for _ in range(10))]:
        distances = sorted((hamming(query, f), n) for n, f in enumerate(stored))
        assert index.near(query) == [(n, d) for d, n in distances if d <= distance]


def test_an_endless_run_of_accents_is_normalised_in_short_pieces(monkeypatch):
    pieces = []
    monkeypatch.setattr(
        "similarity.texts.words.normalised", lambda t: pieces.append(t) or normalised(t)
    )
    text = "e" + "\u0316\u0301" * 1000
    before, _, after = words_of([f"before {text} after"]).hashes
    assert [before, after] == list(words_of(["before after"]).hashes)
    assert ("".join(pieces), max(map(len, pieces))) == (text, 201)
