"""Plain lists: one URL a line."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence

from dedupsite.readers.batch import MAX_BATCH_RECORDS, MAX_URL_BYTES, Batch, InputError
from dedupsite.readers.lines import split_lines
from filters.phrases import gettext_noop

_SHOWN_OF_LONG_LINE = 200
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def read_plain(chunks: Iterable[bytes]) -> Iterator[Batch]:
    """Yield a record for every line that is neither blank nor a `#` comment."""
    line = 1
    for lines in split_lines(_decoded(chunks), MAX_URL_BYTES):
        for start in range(0, len(lines), MAX_BATCH_RECORDS):
            if batch := _batch_of(lines[start : start + MAX_BATCH_RECORDS], line + start):
                yield batch
        line += len(lines)


def _decoded(chunks: Iterable[bytes]) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8-sig")("surrogateescape")
    for number, chunk in enumerate(chunks):
        if number == 0:
            _refuse_binary(chunk[:8192])
        yield decoder.decode(chunk)
    yield decoder.decode(b"", final=True)


def _refuse_binary(head: bytes) -> None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError("the file is in UTF-16; save it as UTF-8")
    if len(_NOT_TEXT.findall(head)) > len(head) / 20 and not re.search(rb"(?m)^\w+://", head):
        raise InputError("the file is binary, not a list of URLs")


def _batch_of(lines: list[str], first_line: int) -> Batch:
    texts = [line.strip() for line in lines]
    numbers: Sequence[int] = range(first_line, first_line + len(texts))
    # Looking at the batch as one string spares nearly every line a check of its own.
    joined = "\n" + "\n".join(texts)
    if "\n#" in joined or not all(texts):
        numbers = [n for n, text in zip(numbers, texts, strict=True) if text and text[0] != "#"]
        texts = [texts[n - first_line] for n in numbers]
    batch = Batch(numbers, texts)
    if (
        "\0" in joined
        or max(map(len, texts), default=0) > MAX_URL_BYTES // 4
        or (not joined.isascii() and _BAD_BYTE.search(joined))
    ):
        _reject_unusable(batch)
    return batch


def _reject_unusable(batch: Batch) -> None:
    for index, text in enumerate(batch.texts):
        written = text.encode("utf-8", "surrogateescape")
        if len(written) > MAX_URL_BYTES:
            reason = gettext_noop("longer than 32 KiB")
            written = written[:_SHOWN_OF_LONG_LINE] + "…".encode()
        elif "\0" in text:
            reason = gettext_noop("contains a NUL byte")
        elif _BAD_BYTE.search(text):
            reason = gettext_noop("not valid UTF-8")
        else:
            continue
        batch.rejections[index] = reason
        batch.texts[index] = written.replace(b"\0", rb"\x00").decode("utf-8", "backslashreplace")
