"""The files of a zip file or a folder: each is a document, or is read as a file of its own."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice
from typing import NamedTuple

from dedupsite.readers.batch import MAX_BATCH_RECORDS, MAX_DOCUMENT_BYTES, Batch, Detail
from dedupsite.readers.containers.chunks import peek
from dedupsite.readers.detect.encoding import is_text
from dedupsite.readers.detect.format import has_signature
from dedupsite.readers.detect.prose import is_prose
from dedupsite.readers.fields.documents import with_page_document
from dedupsite.readers.options import DOCUMENT_ENDINGS
from dedupsite.readers.parts import SAMPLE_ROWS, NoRecords, Part, Reader, read_each
from dedupsite.readers.records import BATCH_BYTES, Record, batches, detail_size
from dedupsite.readers.storable import storable_text
from filters.messages import gettext_noop

FileReader = Callable[[Iterator[bytes], Part], Iterator[Batch]]


class _Member(NamedTuple):
    number: int
    name: str
    chunks: Iterator[bytes]
    is_document: bool


def read_members(
    files: Iterable[tuple[str, Iterator[bytes]]], read: FileReader, whole: Part, kind: str
) -> Iterator[Batch]:
    """Read the named files in order. A document's number is its place among them, from 1."""
    members = (_member(number, *file, whole) for number, file in enumerate(files, 1))
    first = list(islice(members, 2))
    if len(first) == 1 and not first[0].is_document:
        return read(first[0].chunks, replace(whole, path=whole.path_of(first[0].name)))
    readers = _readers(chain(first, members), read)
    return _gathered(read_each(whole, readers, kind), whole.name)


def read_document(head: bytes, chunks: Iterator[bytes], part: Part) -> Iterator[Batch]:
    """Read a whole file, whose first bytes are `head`, as one document."""
    if not is_text(head):
        raise NoRecords(gettext_noop("the file is binary, not a text or an HTML page"))
    return _read_documents([_Member(1, "", chunks, True)], part)


def _member(number: int, name: str, chunks: Iterator[bytes], whole: Part) -> _Member:
    options = whole.options
    forced = options.format == "documents"
    if not forced and (
        options.format or options.column or not name.lower().endswith(DOCUMENT_ENDINGS)
    ):
        return _Member(number, name, chunks, False)
    head, chunks = peek(chunks, live=False)
    text = not has_signature(head) and is_text(head)
    return _Member(number, name, chunks, text and (forced or is_prose(head, options.base)))


def _readers(members: Iterator[_Member], read: FileReader) -> Iterator[tuple[str, Reader]]:
    for are_documents, run in groupby(members, lambda member: member.is_document):
        if are_documents:
            yield "", partial(_read_documents, run)
        else:
            yield from ((member.name, partial(read, member.chunks)) for member in run)


def _read_documents(members: Iterable[_Member], part: Part) -> Iterator[Batch]:
    part.found_format("documents")
    return batches((_record(member, part) for member in members), part)


def _record(member: _Member, part: Part) -> Record:
    content = bytearray()
    for chunk in member.chunks:
        content += chunk
        if len(content) > MAX_DOCUMENT_BYTES:
            break
    path = storable_text(part.path_of(member.name))
    columns = {"id": path} if path else {}
    html = path.lower().endswith((".html", ".htm"))
    record = Record(member.number, "", Detail(columns))
    record = with_page_document(record, bytes(content), part, html)
    if columns and len(part.reading.sample) < SAMPLE_ROWS:
        part.show([columns])
    return record._replace(text=path) if record.rejection else record


def _gathered(found: Iterator[Batch], name: str) -> Iterator[Batch]:
    """Join the batches of documents that files without records, such as images, keep apart."""
    held, size = None, 0
    for batch in found:
        joins = batch.part == name  # Every other member has a name of its own.
        more = sum(map(detail_size, batch.details.values())) if joins else 0
        if held and not (
            joins and size + more <= BATCH_BYTES and len(held) + len(batch) <= MAX_BATCH_RECORDS
        ):
            yield held
            held, size = None, 0
        if not joins or more >= BATCH_BYTES:
            yield batch
        elif held:
            _extend(held, batch)
        else:
            held = Batch(list(batch.lines), batch.texts, batch.rejections, batch.details, name)
        size += more if held else 0
    if held:
        yield held


def _extend(batch: Batch, more: Batch) -> None:
    start = len(batch)
    batch.rejections.update((start + index, why) for index, why in more.rejections.items())
    batch.details.update((start + index, detail) for index, detail in more.details.items())
    batch.lines = list(chain(batch.lines, more.lines))
    batch.texts += more.texts
