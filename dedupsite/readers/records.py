"""Records gathered into batches. Whatever the format, this is where they are made storable."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dedupsite.readers.batch import (
    MAX_BATCH_RECORDS,
    MAX_DETAIL_BYTES,
    MAX_URL_BYTES,
    Batch,
    Detail,
)
from dedupsite.readers.fields.prose_urls import several_urls
from dedupsite.readers.fields.urls import trimmed
from dedupsite.readers.limits import TITLE_CHARS
from dedupsite.readers.parts import SAMPLE_ROWS, Part
from dedupsite.readers.storable import SURROGATE, one_line, storable_text, storable_value, utf8_size
from filters.messages import Message, gettext_noop
from filters.responses import Response

BATCH_BYTES = 2_000_000
NO_URL = gettext_noop("the URL is empty")
TOO_LARGE = gettext_noop("the record's columns and body are larger than 4 MiB")
DOCUMENT_TOO_LARGE = gettext_noop("the document is larger than 10 MB")
_SHOWN_OF_LONG_TEXT = 200
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


class Record(NamedTuple):
    """A record as a reader found it, in any state."""

    line: int
    text: str
    detail: Detail | None = None
    rejection: str | None = None
    shared: bool = False  # Its row has other URLs too, so the row's response is none of theirs.


def unreadable(line: int, source: str, reason: str) -> Record:
    """Reject what has no URL to show, under the start of its source."""
    cut = "…" if len(source) > _SHOWN_OF_LONG_TEXT else ""
    return Record(line, source[:_SHOWN_OF_LONG_TEXT] + cut, None, reason)


def titled(line: int, url: str, title: str, part: Part, **columns: str) -> Record:
    """Make the record of a link that was saved with its page's title."""
    if title := one_line(title, TITLE_CHARS):
        columns = {"title": title, **columns}
    response = Response(title=title) if title and part.responses else None
    return Record(line, url, Detail(columns, response=response) if columns else None)


def one_for_each_url(record: Record, part: Part) -> Iterator[Record]:
    """Split the record of a cell that holds several URLs."""
    detail = record.detail
    if record.rejection or (detail and detail.document) or not (urls := several_urls(record.text)):
        yield record
        return
    warn_of_several(record.line, part)
    detail = detail._replace(response=None) if detail else None
    yield from (Record(record.line, url, detail, shared=True) for url in urls)


def warn_of_several(line: int, part: Part) -> None:
    part.warn(Message("line {line} has several URLs; each became a record", line=line), "several")


def batches(records: Iterable[Record], part: Part) -> Iterator[Batch]:
    from dedupsite.readers.fields.responses import response_in  # A plain list starts without it.

    lines: list[int] = []
    batch, size = Batch(lines, [], part=part.name), 0
    names: set[str] = set()
    for line, text, detail, rejection, shared in records:
        text, fault = checked_text(trimmed(text), part)
        if detail:
            if detail.document and not text:
                fault = None
            if part.responses and not (detail.response or shared) and text:
                detail = detail._replace(response=response_in(detail.columns))
            detail, stored_size = _checked_detail(detail)
            if stored_size > MAX_DETAIL_BYTES:
                detail, fault = None, fault or TOO_LARGE
            else:
                size += stored_size + _document_size(detail)
                batch.details[len(lines)] = detail
                if detail.columns.keys() != names:
                    names = set(detail.columns)
                    part.meet(detail.columns)
        if reason := rejection or fault:
            batch.rejections[len(lines)] = reason
        lines.append(line)
        batch.texts.append(text)
        size += len(text) if text.isascii() else len(text.encode())
        if size >= BATCH_BYTES or len(lines) == MAX_BATCH_RECORDS:
            yield batch
            lines = []
            batch, size = Batch(lines, [], part=part.name), 0
    if lines:
        yield batch


def sampled(records: Iterable[Record], column: str, part: Part) -> Iterator[Record]:
    """Pass on the records of a format with a fixed place for the URL, and show the first."""
    part.found_fixed_column(column)
    for number, record in enumerate(records):
        if number < SAMPLE_ROWS:
            part.show([{column: record.text, **(record.detail.columns if record.detail else {})}])
        yield record


def checked_text(text: str, part: Part) -> tuple[str, str | None]:
    """Return the text as it can be stored, and the reason to reject it if there is one."""
    if text and len(text) <= MAX_URL_BYTES // 4 and text.isprintable():
        return text, None
    if not text:
        return text, NO_URL
    written = SURROGATE.sub("?", text[: MAX_URL_BYTES + 1]).encode()
    if len(written) > MAX_URL_BYTES:
        reason = gettext_noop("longer than 32 KiB")
        text = text[: len(written[:_SHOWN_OF_LONG_TEXT].decode(errors="ignore"))] + "…"
    elif "\0" in text:
        reason = gettext_noop("contains a NUL byte")
    elif SURROGATE.search(text) and part.encoding == "utf-8":
        reason = gettext_noop("not valid UTF-8")
    elif SURROGATE.search(text):
        reason = gettext_noop("not valid in the file's encoding")
    elif "\n" in text or "\r" in text:
        reason = gettext_noop("contains a line break")
    else:
        return text, None
    text = storable_text(text).replace("\r", "\\r").replace("\n", "\\n")
    return text.encode()[:MAX_URL_BYTES].decode(errors="ignore"), reason


def detail_size(detail: Detail) -> int:
    """Return what a checked detail counts towards the size of its batch."""
    return _checked_detail(detail)[1] + _document_size(detail)


def _document_size(detail: Detail) -> int:
    document = detail.document
    outline = len(detail.response.outline) if detail.response else 0
    return (
        outline
        + len(detail.source)
        + (utf8_size(document.text) + utf8_size(document.html) if document else 0)
    )


def _checked_detail(detail: Detail) -> tuple[Detail, int]:
    """Return the detail as it can be stored, and its size without the document."""
    try:
        written = _to_json(detail.columns).encode()
    except ValueError:  # A lone surrogate, or a number that JSON lacks.
        written = None
    if written is None or b"\\u0000" in written:
        detail = detail._replace(columns=storable_value(detail.columns))
        written = _to_json(detail.columns).encode()
    if detail.content_type:
        detail = detail._replace(content_type=storable_text(detail.content_type.strip())[:255])
    return detail, len(written) + len(detail.body)
