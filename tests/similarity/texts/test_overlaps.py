import random

import pytest

from similarity.texts import overlaps as module
from similarity.texts.overlaps import TextSet, overlaps

pytestmark = pytest.mark.slow


def english(seed, words=120):
    chance = random.Random(seed)
    return " ".join(f"w{chance.randrange(9999)}" for _ in range(words))


def chinese(seed, words=200):
    chance = random.Random(seed)
    return "".join(chr(0x4E00 + chance.randrange(3000)) for _ in range(words))


def pairs(texts, others):
    sides = (TextSet(side.__getitem__, list(map(len, side))) for side in (texts, others))
    return sorted(pair[:3] for pair in overlaps(*sides))


@pytest.mark.parametrize("write", [english, chinese])
@pytest.mark.parametrize("block", [1, 5_000_000])
def test_excerpts_are_found_both_ways_round_in_one_block_or_many(write, block, monkeypatch):
    monkeypatch.setattr(module, "MAX_INDEXED_SHINGLES", block)
    monkeypatch.setattr(module, "in_lots", lambda texts: ([text] for text in texts))
    whole = ["", *map(write, range(1, 20))]
    parts = [whole[3][40 : len(whole[3]) // 2], write(99), whole[7] + " more", ""]
    assert pairs(parts, whole) == [(0, 3, "contained"), (2, 7, "near-copy")]
    assert pairs(whole, parts) == [(3, 0, "contains"), (7, 2, "near-copy")]


def test_a_shared_frame_matches_nothing_but_the_same_question_does():
    frame = english("frame", 40)
    test = [f"{frame} {english(n, 8)}" for n in range(12)]
    train = [frame, *(f"{frame} {english(n, 8)}" for n in range(11, 40))]
    assert pairs(train, test) == [(1, 11, "near-copy")]


def test_a_phrase_is_too_short_to_be_contained_but_can_be_a_copy():
    phrase = " ".join(english(1).split()[:6])
    assert pairs([english(1), phrase], [phrase]) == [(1, 0, "near-copy")]


def test_many_copies_of_a_text_are_not_taken_for_stock():
    question, long = english(1, 20), english(2, 300)
    test = [question] * 15 + [f"{long} {english(n, 9)}" for n in range(10, 25)]
    train = [f"{english(3)} {question}", long, english(4, 9000)]
    assert [pair[:2] for pair in pairs(train, test)] == [(n // 15, n) for n in range(30)]


def test_a_frame_with_one_word_of_its_own_is_found_where_that_word_is_too():
    frame = english("frame", 30)
    test = [f"{frame} answer{letter}" for letter in "abcdefghijkl"]
    train = [f"{english(n, 200)} {frame} answer{letter}" for n, letter in enumerate("xyzc")]
    assert pairs(train, test) == [(3, 2, "contains")]
