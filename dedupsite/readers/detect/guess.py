"""Asks chardet for the encoding of bytes that declare none, and says whether it is sure."""

import codecs
import re
import unicodedata
from itertools import islice
from typing import NamedTuple

_CANDIDATES = "gb18030 cp950 cp932 euc_jp cp949 koi8-r cp1250 cp1251 cp1252 cp1253 cp1256"
# How many times likelier than any other reading a guess must be. With less, single words are
# misread; with more, lists of a few words are refused.
_SURE_MARGIN = 3
_NOISE = 0.0005  # The confidence that a wrong encoding gets by chance.
# With fewer bytes beyond ASCII, Chinese and Western words often pass for another language.
_ENOUGH_BYTES, _COMMON = 8, ("gb18030", "cp950", "big5", "big5hkscs", "cp1252")
_BYTES_A_FAULT = 20  # With this many others that are not ASCII, a bad byte is a stray one.
_WORD = re.compile(rb"[\x30-\xff]+")  # No multi-byte character of the candidates has a lower byte.
_ENOUGH_WORDS = 400


class Guess(NamedTuple):
    codec: str
    is_sure: bool


def guess_encoding(data: bytes, candidates: str | None = _CANDIDATES) -> Guess:
    """ASCII says nothing and would drown the rest, so only the other words are looked at."""
    words = foreign_words(data)
    valid = [word for word in words if mostly_decodes(word, "utf-8")]
    plausible = [word for word in valid if not _may_be_gbk(word)]
    # chardet rules UTF-8 out for one bad byte, which must cost only its own record.
    if len(plausible) >= len(words) - len(valid):
        return Guess("utf-8", bool(plausible) or not words)
    sample = b" ".join(words)
    found = likelihoods(sample, candidates) or {"cp1252": 0}
    texts = {codec: sample.decode(codec, "replace") for codec in found}
    best, confidence = next(iter(found.items()))
    if texts.get("cp1252") == texts[best]:
        best, found["cp1250"] = "cp1252", 0  # Its neighbour is never far behind it.
    rival = max([_NOISE, *(found[codec] for codec in texts if texts[codec] != texts[best])])
    is_enough = best in _COMMON or sum(byte > 0x7F for byte in sample) >= _ENOUGH_BYTES
    return Guess(best, is_enough and confidence > _SURE_MARGIN * rival)


def likelihoods(sample: bytes, candidates: str | None) -> dict[str, float]:
    """Return chardet's confidence in each encoding that fits, the highest first."""
    import chardet

    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=candidates.split() if candidates else None,
        prefer_superset=True,
        no_match_encoding=None,
    )
    ranked: dict[str, float] = {}
    for each in found:
        if each["encoding"]:
            ranked.setdefault(codecs.lookup(each["encoding"]).name, each["confidence"])
    return ranked


def foreign_words(data: bytes) -> list[bytes]:
    lines = (line for line in data.splitlines() if not line.isascii())
    words = (word for line in lines for word in _WORD.findall(line) if not word.isascii())
    return list(islice(words, _ENOUGH_WORDS))


def _may_be_gbk(word: bytes) -> bool:
    """Say whether valid UTF-8 spells nothing in any language, but is Chinese in GBK."""
    text = word[:200].decode("utf-8", "ignore").strip("0123456789")
    if not re.fullmatch(r"[\x80-\u07ff]{2,}", text) or not decodes(word, "gb2312"):
        return False
    pages = (text.encode(f"cp{number}", "ignore") for number in range(1250, 1259))
    alphabets = {unicodedata.name(letter, "").partition(" ")[0] for letter in text}
    return (len(alphabets) > 1 or alphabets == {"LATIN"}) and len(text) not in map(len, pages)


def mostly_decodes(data: bytes, codec: str) -> bool:
    if decodes(data, codec):
        return True
    faults = data.decode(codec, "replace").count("\ufffd")
    return faults * _BYTES_A_FAULT <= len(data) - len(data.decode("ascii", "ignore"))


def decodes(data: bytes, codec: str) -> bool:
    try:
        data.decode(codec)
    except UnicodeError:
        return False
    return True
