"""Feeds the readers damaged files, and stops at anything but sound batches or a clean error.

python -m benchmarks.fuzz [SECONDS] [SEED]
"""

import io
import json
import random
import re
import sys
import tempfile
import time
import zipfile
import zlib
from collections import Counter
from itertools import count

import brotli

from benchmarks.readers import PACKERS, WRITERS, capture, framed
from dedupsite.dedup.keys import key_batch
from dedupsite.readers import Batch, InputError, Reading, ReadOptions, read_batches
from dedupsite.readers.batch import MAX_BATCH_RECORDS, MAX_DOCUMENT_BYTES, MAX_URL_BYTES
from dedupsite.readers.formats import FORMATS
from filters.rules import Rules

TEXTS = [
    "# seeds\n\x1b[32mhttps://example.com/a\x1b[0m [200] [Home]\nexample.com/中文新闻 b\n/c\n",
    'sep=;\n报告\n\n标题;网址;method;body\n"a;\nb";https://example.com/财经;post;x=1\n;;;\n',
    "https://example.com/a,200,café\nhttps://example.com/b?x=1,2,404,thé\n",
    "200 https://example.com/a\n404 https://example.com/b\n",
    '{"next": null, "data": {"items": [{"a": {"url": "https://example.com/"}, "n": [1e9]}, 1]}}',
    '[["url", "n"], ["https://example.com/a", 1]]',
    '{"https://example.com/a": {"n": 1}, "https://example.com/b": 2}',
    '{"request": {"url": "https://example.com/", "method": "PUT", "body": {"a": 1}}}\n' * 3,
    'id,url,Text\n1,https://example.com/a,"One, ""two""\nthree"\n2,,正文\n3,,\n',
    'text\nOne line\n"# Two\nlines"\n',
    '{"id": 1, "text": "One"}\n{"url": null, "html": "<p>Two", "page": {"text": ["a", "b"]}}\n',
    '{"documents": [{"id": "a.txt", "text": "One"}, {"url": "example.com", "html": "<b>x"}]}',
]
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"#&',/:;<>[\\]{|}\x1b\x1f\x80\xff"),
    *(b"\\ud800", b"\\u0000", b"NaN", b"1e999", b"null", b"[]", b"{}", b'""', b"9" * 5000),
    *(b"https://example.com/", b"url", b"[" * 70, b"\xef\xbb\xbf", b"&#0;", b"x" * 40_000),
    *(b"text", b"html", b"<div>" * 500, b"<svg>", b"&#xd800;", b"charset=utf-16"),
]
PAGE = (
    '<!doctype html><meta charset="gbk"><title>新闻</title><nav><a href="/">首页</a></nav>'
    "<!-- x --><main><h1>标题</h1><p>一段<b>文字</b>&amp;<table><td>表<script>a<b</script></main>"
).encode("gbk")
ENCODINGS = ["utf-8", "utf-16", "utf-16-be", "gb18030", "big5", "cp1252", "utf-7", "iso2022_jp"]


def seeds() -> list[bytes]:
    found = [text.encode(name, "replace") for text in TEXTS for name in ["utf-8", *ENCODINGS[:4]]]
    for write in WRITERS.values():
        file = io.BytesIO()
        write(file, 3)
        found += [file.getvalue()] * 4
    pages = {"a.html": PAGE, "b/c.txt": "一段文字。".encode("gbk"), "d.txt": b"example.com/a"}
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in pages.items():
            archive.writestr(name, content)
    codings = {"gzip": PACKERS["gzip"], "zstd": PACKERS["zstd"], "deflate": zlib.compress}
    for coding, pack in {**codings, "br": brotli.compress, "identity": bytes}.items():
        body = pack(PAGE)
        found += [capture(body, coding), capture(b"%x\r\n%s\r\n0\r\n" % (len(body), body), coding)]
    return [*found, PAGE, *[packed.getvalue()] * 8]


def mutated(content: bytes, dice: random.Random) -> bytes:
    for _ in range(dice.choice([0, 1, 1, 2, 3, 8])):
        start = dice.randrange(len(content) + 1)
        end = start + dice.choice([0, 0, 1, 1, 4, 30, len(content)])
        # Swapping a whole value keeps the syntax sound, and so reaches the code behind the parser.
        values = list(re.finditer(rb'"[^"]*"|\d+', content[:5000]))
        if values and dice.random() < 0.3:
            start, end = dice.choice(values).span()
        copied = content[dice.randrange(len(content) + 1) :][: dice.randrange(60)]
        piece = dice.choice([b"", dice.randbytes(1), copied, *dice.choices(PIECES, k=3)])
        content = content[:start] + piece + content[end:]
    return content


def mutated_inside(content: bytes, dice: random.Random) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            chosen = dice.random() < (
                0.5 if "sheet" in name or name.endswith((".txt", ".html")) else 0.05
            )
            new.writestr(name, mutated(old.read(name), dice) if chosen else old.read(name))
    return packed.getvalue()


def case(samples: list[bytes], dice: random.Random) -> tuple[bytes, ReadOptions]:
    content = dice.choice(samples)
    inside = content.startswith(b"PK") and dice.random() < 0.7
    if content.startswith(b"WARC") and dice.random() < 0.7:
        # With its length put right, a damaged response gets past the WARC reader.
        return framed(mutated(content.split(b"\r\n\r\n", 1)[1][:-4], dice)), ReadOptions()
    content = (mutated_inside if inside else mutated)(content, dice)
    if dice.random() < 0.15:
        content = mutated(dice.choice(list(PACKERS.values()))(content), dice)
    choices = [
        [*FORMATS],
        ENCODINGS,
        ["1", "2", "0", "url", "data.items"],
        ["https://example.com/"],
    ]
    return content, ReadOptions(*(dice.choice(c) if dice.random() < 0.1 else None for c in choices))


def check_batch(batch: Batch) -> None:
    assert 0 < len(batch) == len(batch.lines) <= MAX_BATCH_RECORDS
    assert list(batch.lines) == sorted(batch.lines)
    for index, text in enumerate(batch.texts):
        assert not re.search("[\0\r\n]", text)
        assert len(text.encode()) <= MAX_URL_BYTES
        assert text or index in batch.rejections or batch.details[index].document
    keyed = key_batch(batch, Rules())
    assert all(bool(key) != (at in batch.rejections) for at, key in enumerate(keyed.fingerprints))
    for columns, method, _, content_type, document, *_ in batch.details.values():
        for text in document or ():
            assert "\0" not in text
            assert len(text.encode()) <= MAX_DOCUMENT_BYTES
        assert not document or not document.columns.keys() & columns.keys()
        written = json.dumps(
            [batch.part, columns, content_type], ensure_ascii=False, allow_nan=False
        )
        assert b"\\u0000" not in written.replace("\\\\", "").encode()
        assert re.fullmatch("[A-Z0-9_-]{1,32}", method)
        assert len(content_type) <= 255


def outcome(content: bytes, options: ReadOptions) -> str:
    reading = Reading()
    try:
        for batch in read_batches(io.BytesIO(content), options, reading):
            check_batch(batch)
        result, message = reading.format, ""
    except InputError as error:
        result, message = "refused", str(error)
    cells = [cell for row in reading.sample for cell in row]
    for text in (message, reading.column, *reading.columns, *reading.warnings, *cells):
        assert not re.search("[\0\r\n\ud800-\udfff]", text)
    assert all(len(row) == len(reading.columns) for row in reading.sample)
    return result


def main(seconds: float = 180, seed: float = 0) -> None:
    dice, samples, outcomes = random.Random(seed), seeds(), Counter[str]()
    deadline, slowest = time.monotonic() + seconds, 0.0
    for number in count(1):
        content, options = case(samples, dice)
        started = time.process_time()
        try:
            outcomes[outcome(content, options)] += 1
        except Exception:
            with tempfile.NamedTemporaryFile(prefix="fuzz-", delete=False) as file:
                file.write(content)
            print(f"Case {number} fails with {options}; it is in {file.name}", file=sys.stderr)
            raise
        slowest = max(slowest, time.process_time() - started)
        if time.monotonic() > deadline:
            break
    print(f"{number:,} files, no fault, the slowest in {slowest:.2f} s: {dict(outcomes)}")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
