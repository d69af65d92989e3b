"""Made-up prose, edits of it, and files that carry it."""

import json
import random
import re

from similarity.texts.characters import ALONE, LETTER, kind_of, normalised


def article(seed, words=120, chinese=False):
    rng = random.Random(f"article {seed}")
    if chinese:
        return "".join(
            chr(0x4E00 + rng.randrange(2000)) + "，" * (n % 9 == 8) for n in range(words)
        )
    return " ".join(f"w{rng.randrange(5000)}" for _ in range(words))


def edited(text, seed=0):
    """Change one word, or one Chinese character, near the middle."""
    words = list(re.finditer(r"w\d+|[\u4e00-\u9fff]", text))
    word = words[len(words) // 2 + seed % 7]
    return f"{text[: word.start()]} typo{seed} {text[word.end() :]}"


def framed(body, site=0):
    """A page that is mostly its site's header and footer."""
    return f"{article(f'head {site}', 300)}\n{body}\n{article(f'foot {site}', 300)}"


def lines_of(records):
    return [json.dumps(record, ensure_ascii=False) for record in records]


def warc_of(pages):
    """`pages` has a URL, a content type and a body for each."""
    records = []
    for url, content_type, body in pages:
        block = f"HTTP/1.1 200 OK\r\nContent-Type: {content_type}\r\n\r\n".encode() + body
        head = (
            f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
            f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(block)}\r\n"
        )
        records.append(head.encode() + b"\r\n" + block + b"\r\n\r\n")
    return b"".join(records)


def plain_words(text):
    """The definition, without tables or compiled code."""
    spaced = ({LETTER: c, ALONE: f" {c} "}.get(kind_of(c), " ") for c in normalised(text))
    return [word for word in "".join(spaced).split(" ") if word]


def plain_similarity(first, second):
    a, b = (
        {tuple(words[n : n + 3]) for n in range(max(len(words) - 2, bool(words)))}
        for words in map(plain_words, (first, second))
    )
    return len(a & b) / len(a | b) if a | b else float(first == second)
