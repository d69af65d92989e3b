"""Stores records' documents, with each distinct text once, and reads them back."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from operator import itemgetter
from typing import NamedTuple

from dedupsite import readers
from dedupsite.catalog import sql
from dedupsite.catalog.models import Document, DocumentKey, Text, host_key
from dedupsite.db import bulk
from dedupsite.dedup.keys import KeyedBatch, text_digest
from filters.batches import batched_by_weight
from filters.urls.fingerprints import fingerprint_of_fields

_CHARACTERS_A_LOT = 8_000_000
_LEVEL = 3


class Packed(NamedTuple):
    """A document made ready for storing, which needs no lock."""

    document: readers.Document
    digest: bytes
    content: bytearray
    html: bytearray


def pack_documents(keyed: KeyedBatch) -> dict[int, Packed]:
    """Return the documents of the batch's valid records, by index."""
    packed: dict[int, Packed] = {}
    contents: dict[bytes, bytearray] = {}
    for index, detail in keyed.batch.details.items():
        if (document := detail.document) and keyed.fingerprints[index]:
            digest = text_digest(document.text)
            if digest not in contents:
                contents[digest] = compressed(document.text)
            packed[index] = Packed(document, digest, contents[digest], compressed(document.html))
    return packed


def store_documents(
    collection: int, documents: Mapping[int, Packed], hosts: Mapping[int, str]
) -> dict[int, int]:
    """Store documents by their places, and return each one's text. The caller holds the lock."""
    numbers = sql.texts_with(collection, {packed.digest for packed in documents.values()})
    texts, rows = [], []
    for place in sorted(documents):
        (text, text_column, html, html_column), digest, content, packed_html = documents[place]
        if (number := numbers.setdefault(digest, place)) == place:
            texts.append((place, digest, host_key(hosts[place]), len(text), content))
        rows.append((place, number, len(text) + len(html), text_column, html_column, packed_html))
    bulk.insert(Text, collection, "place digest host_key characters content", texts)
    bulk.insert(Document, collection, "place text characters text_column html_column html", rows)
    return {row[0]: row[1] for row in rows}


def document_key(fingerprint: bytes, text: int) -> bytes:
    return fingerprint_of_fields([fingerprint, b"%d" % text])


def store_keys(keyspace: int, texts: Mapping[int, int], fingerprints: Mapping[int, bytes]) -> None:
    """Key the documents at these places by their record's fingerprint and their text together."""
    rows = [(place, document_key(fingerprints[place], text)) for place, text in texts.items()]
    bulk.insert(DocumentKey, keyspace, "place digest", rows)


def text_numbers(collection: int, places: Collection[int]) -> dict[int, int]:
    """Return the number of the text, for those of the places that have a document."""
    return dict(bulk.rows_at(Document, collection, places, "text"))


def without_text(collection: int, places: Collection[int]) -> set[int]:
    """Return those of the places that have a page or a file in which no text was found."""
    empty = sql.texts_with(collection, [text_digest("")]).values() if places else ()
    rows = bulk.rows_at(Document, collection, places, "text", "text_column") if empty else ()
    return {place for place, number, column in rows if number in empty and not column}


def erase_documents(collection: int, first: int, last: int) -> int:
    """Erase and count the documents at these places. Texts go if no other record has them."""
    documents = Document.objects.filter(collection=collection, place__range=(first, last))
    numbers = set(documents.values_list("text", flat=True))
    count, _ = documents.delete()
    sql.delete_unused_texts(collection, numbers)
    return count


def texts_of(collection: int, numbers: Iterable[int]) -> Iterator[dict[int, str]]:
    """Yield those of the texts that exist by number, in order and in lots that fit in memory."""
    sizes = sorted(bulk.rows_at(Text, collection, set(numbers), "characters"))
    for lot in light_batches(sizes):
        rows = sorted(bulk.rows_at(Text, collection, lot, "content"))
        yield {number: decompressed(content) for number, content in rows}


def text_of(collection: int, number: int) -> str:
    """A text that has just been removed reads as empty."""
    rows = bulk.rows_at(Text, collection, [number], "content")
    return decompressed(rows[0][1]) if rows else ""


def documents_at(collection: int, places: Collection[int]) -> dict[int, readers.Document]:
    """Return whole documents. The caller sees to it that they fit in memory together."""
    rows = bulk.rows_at(Document, collection, places, "text", "text_column", "html", "html_column")
    texts = {n: t for lot in texts_of(collection, (row[1] for row in rows)) for n, t in lot.items()}
    return {
        place: readers.Document(texts[number], text_column, decompressed(html), html_column)
        for place, number, text_column, html, html_column in rows
        if number in texts
    }


def light_batches(sizes: Iterable[tuple[int, int]]) -> Iterator[list[int]]:
    """Cut places, each given with its number of characters, into batches that fit in memory."""
    for batch in batched_by_weight(sizes, itemgetter(1), _CHARACTERS_A_LOT):
        yield [place for place, _ in batch]


def decompressed(content: bytes) -> str:
    return zlib.decompress(content).decode() if content else ""


class Precompressed(str):
    """A text that another worker has compressed already."""

    content: bytes

    @classmethod
    def of(cls, content: bytes) -> str:
        text = cls(decompressed(content))
        text.content = content
        return text


def compressed(text: str) -> bytearray:
    if isinstance(text, Precompressed):
        return bytearray(text.content)
    return bytearray(zlib.compress(text.encode(), _LEVEL) if text else b"")
