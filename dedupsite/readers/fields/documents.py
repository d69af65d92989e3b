"""Gives a record its document, from its columns or from a page's bytes."""

import re
from typing import Any

from dedupsite.readers.batch import (
    MAX_DETAIL_BYTES,
    MAX_DOCUMENT_BYTES,
    AmbiguousInput,
    Detail,
    Document,
)
from dedupsite.readers.detect.page_encoding import page_text
from dedupsite.readers.fields.document_columns import document_columns, document_role
from dedupsite.readers.fields.html_text import main_text, with_link_lists
from dedupsite.readers.fields.large_pages import OMITTED, is_response_body, noted, unjudged
from dedupsite.readers.fields.responses import response_in, with_page, with_text
from dedupsite.readers.fields.urls import trimmed
from dedupsite.readers.parts import Part
from dedupsite.readers.records import DOCUMENT_TOO_LARGE, TOO_LARGE, Record, detail_size
from dedupsite.readers.storable import one_line, storable_text, utf8_size
from filters.messages import about

_PAGE = re.compile(
    r"(?is)\s*+(?:<\?xml[^>]*+>\s*+|<!--(?>.*?-->)\s*+|(?!))*+"
    r"<(?:!doctype\s+html|html|head|body)[\s>]"
)
# Neither decoding nor spelling out makes a character or a byte longer than six bytes.
_SURELY_FITS = MAX_DOCUMENT_BYTES // 6
_SURELY_FITS_A_RECORD = MAX_DETAIL_BYTES // 12  # There may be two: the body, and the raw response.


def with_column_document(record: Record, part: Part) -> Record:
    """Move the text and the HTML from the record's columns into its document."""
    detail = record.detail
    if not detail or not (names := document_columns(detail.columns)):
        return record
    found: dict[str | None, tuple[str, str]] = {}
    for name in names:
        value = _as_text(detail.columns[name])
        sent = detail.body and name.lower().startswith("data.")
        if value is not None and not sent and not found.get(document_role(name), ("", ""))[1]:
            found[document_role(name)] = name, value
    if not found:
        return record
    text_column, text = found.get("text", ("", ""))
    html_column, html = found.get("html", ("", ""))
    if html and not text.strip():
        text_column = text = ""
    # A list or a number stays among the columns, so that an export gives it back as it was.
    moved = [n for n in (text_column, html_column) if n and isinstance(detail.columns[n], str)]
    detail = detail._replace(columns={n: v for n, v in detail.columns.items() if n not in moved})
    if text is OMITTED or html is OMITTED:
        return too_large(record, detail, part)
    if part.responses and record.text:
        detail = detail._replace(response=response_in(detail.columns, html, text))
        record = record._replace(detail=detail)
    is_only_evidence = bool(part.responses and text and not detail.response)
    if _is_unused(record, max(len(text), len(html)), part) and not is_only_evidence:
        return record._replace(detail=detail)
    part.meet(moved)
    if max(len(text), len(html)) > MAX_DOCUMENT_BYTES:
        return too_large(record, detail, part)
    text, html = storable_text(text), storable_text(html)
    if max(utf8_size(text), utf8_size(html)) > MAX_DOCUMENT_BYTES:
        return too_large(record, detail, part)
    document = Document(
        text if text or not html else _text_of(html, record, part),
        text_column if text_column in moved else "",
        *((html, html_column) if html_column in moved else ()),
    )
    return record._replace(detail=detail._replace(document=document))


def with_page_document(
    record: Record, content: bytes, part: Part, html: bool, content_type: str = ""
) -> Record:
    """`html` says that the content is a page. Other content is one if it starts as pages do."""
    detail = record.detail or Detail({})
    if len(content) > MAX_DOCUMENT_BYTES:
        return too_large(record, detail, part)
    unused = _is_unused(record, len(content), part)
    if unused and not detail.response:
        return record
    if record.text:  # A capture has its own encoding, whatever was said of the file around it.
        text = page_text(content, content_type)
    else:
        try:
            text = page_text(content, file=part)
        except AmbiguousInput as error:
            name = one_line(detail.columns.get("id", ""))
            raise AmbiguousInput(about(name, error) if name else error) from None
    html = html or looks_like_page(storable_text(text))
    if detail.response:
        response = (with_page if html else with_text)(detail.response, text)
        record = record._replace(detail=(detail := detail._replace(response=response)))
    if unused:
        return record
    text = storable_text(text)
    if html:
        text = _text_of(text, record, part)
    if utf8_size(text) > MAX_DOCUMENT_BYTES:
        return too_large(record, detail, part)
    return record._replace(detail=detail._replace(document=Document(text)))


def _text_of(html: str, record: Record, part: Part) -> str:
    """Where records are stored, the text of one without a URL is its key, and so never changes."""
    text = main_text(html)
    if not part.link_lists or (part.responses and not record.text):
        return text
    response = record.detail and record.detail.response
    return with_link_lists(text, response.outline if response else "", html)


def looks_like_page(text: str) -> bool:
    return bool(_PAGE.match(text[:4096]))


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value if value is OMITTED else str(value)
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return str(value) if type(value) in (int, float) else None


def _is_unused(record: Record, length: int, part: Part) -> bool:
    """Say whether the record fares the same without its document, and nobody wants that."""
    return not part.texts and length <= _SURELY_FITS and bool(trimmed(record.text))


def too_large(record: Record, detail: Detail, part: Part) -> Record:
    """A record with a URL stays, without its document. One without has nothing else."""
    if not trimmed(record.text):
        return record._replace(detail=detail, rejection=record.rejection or DOCUMENT_TOO_LARGE)
    detail = noted(unjudged(detail, part), record.line, DOCUMENT_TOO_LARGE, part)
    return record._replace(detail=detail)


def without_large_bodies(record: Record, part: Part) -> Record:
    """Drop the columns with a response's body, if they would make the record too large."""
    if not (detail := record.detail) or detail.body or record.rejection:
        return record
    large = [
        name
        for name, value in detail.columns.items()
        if isinstance(value, str)
        and (value is OMITTED or len(value) > _SURELY_FITS_A_RECORD)
        and is_response_body(name, detail.method)
    ]
    is_omitted = any(detail.columns[name] is OMITTED for name in large)
    if not large or not (is_omitted or detail_size(Detail(detail.columns)) > MAX_DETAIL_BYTES):
        return record
    if part.responses and not detail.response:
        detail = detail._replace(response=response_in(detail.columns))
    detail = detail._replace(columns={n: v for n, v in detail.columns.items() if n not in large})
    detail = unjudged(detail, part) if is_omitted else detail
    return record._replace(detail=noted(detail, record.line, TOO_LARGE, part))
