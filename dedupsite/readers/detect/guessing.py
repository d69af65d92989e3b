"""Tells encodings apart by the few words in a list of URLs that are not ASCII.

General detectors need sentences. Here the test is whether an encoding gives everyday characters.
"""

import re
from functools import cache

# No multi-byte character of the candidates holds a byte below 0x30.
_WORD = re.compile(rb"[\x30-\xff]+")
_WESTERN_SIGNS = set("€‘’“”„–—…•«»°©®™£§·¿¡´ºª²³½×\xa0")
_CODE_PAGES = [f"cp{number}" for number in range(1250, 1259)]
_LEAST_SCORE = 0.65
ENOUGH_WORDS = 400


def foreign_words(data: bytes) -> list[bytes]:
    """Return the first words that are not ASCII."""
    words: list[bytes] = []
    for line in [] if data.isascii() else data.splitlines():
        if not line.isascii():
            words += [word for word in _WORD.findall(line) if not word.isascii()]
            if len(words) >= ENOUGH_WORDS:
                break
    return words[:ENOUGH_WORDS]


def decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeError:
        return False
    return True


def is_utf8(words: list[bytes]) -> bool:
    """Other encodings are seldom valid UTF-8 by chance, so a fair share of it settles the case."""
    valid = [word for word in words if decodes(word, "utf-8")]
    invalid = len(words) - len(valid)
    return not invalid or 4 * sum(not may_be_gbk(word) for word in valid) >= invalid


def may_be_gbk(word: bytes) -> bool:
    """Say whether valid UTF-8 spells nothing in any alphabet, and everyday Chinese in GBK."""
    text = word[:200].decode("utf-8", "ignore")
    if max(text, default="") > "\u07ff" or sum(not char.isascii() for char in text) < 2:
        return False
    if re.search("[A-Za-z]", text) or any(_encodes(text, page) for page in _CODE_PAGES):
        return False
    return _chinese_score([word], "gb18030") == 1


def legacy_encoding(words: list[bytes]) -> str | None:
    """Return the likeliest of GB18030, Windows-1252 and Big5, or None if none makes sense."""
    words = [word[:1000] for word in words]
    scores = {
        "gb18030": _chinese_score(words, "gb18030"),
        "cp1252": _western_score(words),
        "cp950": _chinese_score(words, "cp950"),
    }
    best = max(scores, key=scores.__getitem__)
    if scores[best] < _LEAST_SCORE:
        return None
    # Korean has the very bytes of everyday Chinese, and takes knowledge of the language.
    korean = sum(map(len, words)) > 60 and all(map(_is_hangul, words))
    return None if korean and detected(words) == "cp949" else best


def detected(words: list[bytes]) -> str | None:
    """Ask a general detector, for the encodings that are read only when they are named."""
    from charset_normalizer import from_bytes

    common = ["gb18030", "cp950", "cp932", "euc_jp", "cp949", "cp874", "koi8_r", *_CODE_PAGES]
    match = from_bytes(b" ".join(word[:1000] for word in words), cp_isolation=common).best()
    return match.encoding if match else None


def _is_hangul(word: bytes) -> bool:
    return all(char.isascii() or "가" <= char <= "힣" for char in word.decode("euc_kr", "replace"))


def _encodes(text: str, encoding: str) -> bool:
    return len(text.encode(encoding, "ignore")) == len(text)


@cache
def _everyday(encoding: str) -> frozenset[str]:
    """Both standards put punctuation and the frequent characters in ranges of their own."""
    if encoding == "gb18030":
        codes, codec = (
            [*range(0xA1A1, 0xA1C0), *range(0xA3A1, 0xA3FF), *range(0xB0A1, 0xD7FA)],
            "gb2312",
        )
    else:
        codes, codec = [*range(0xA140, 0xA1AC), *range(0xA440, 0xC67F)], "big5"
    return frozenset("".join(code.to_bytes(2).decode(codec, "ignore") for code in codes))


def _chinese_score(words: list[bytes], encoding: str) -> float:
    own, other = _everyday(encoding), _everyday("cp950" if encoding == "gb18030" else "gb18030")
    scores = [
        1
        if char in own
        else 0.7
        if char in other
        else 0.2
        if "一" <= char <= "鿿"
        else -(char == "\ufffd")
        for char in b" ".join(words).decode(encoding, "replace")
        if not char.isascii()
    ]
    return sum(scores) / max(len(scores), 1)


def _western_score(words: list[bytes]) -> float:
    """Accented letters stand alone or in pairs, among plain ones."""
    total = score = 0.0
    for word in words:
        text = word.decode("cp1252", "replace")
        for run in re.findall("[^\0-\x7f]+", text):
            total += len(run)
            if not all(char.isalpha() or char in _WESTERN_SIGNS for char in run):
                continue
            if len(run) == 1:
                score += 1
            elif len(run) <= 4 and (run.islower() or text.isupper() or text.istitle()):
                among_plain = re.search("[A-Za-z]", text)
                score += len(run) * (0.9 if among_plain else 0.7 if len(run) == 2 else 0)
            elif len(run) <= 3 and not run.isalpha():
                score += len(run) * 0.7
    return score / max(total, 1)
