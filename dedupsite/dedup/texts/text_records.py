"""Whole records with their texts. They wait on disk, so millions take little memory."""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from dedupsite.dedup.by_key import count_records
from dedupsite.dedup.outcomes import Sighting, Totals, file_label
from dedupsite.dedup.spools import Spool
from dedupsite.dedup.thinning import record_line
from dedupsite.readers import Batch
from dedupsite.readers.whole.batch import Records
from dedupsite.readers.whole.json import JSON_LINES
from dedupsite.writers.records import json_value
from filters.record_keys import field_value, text_in

TextBatch = tuple[str, Records, list[str]]  # A file's name, records, and their texts.


class Place(NamedTuple):
    file: str
    line: int
    id: Any
    url: str

    @property
    def identifier(self) -> Any:
        return (self.url or f"{self.file}:{self.line}") if self.id in (None, "") else self.id

    @property
    def where(self) -> dict[str, Any]:
        return {"file": self.file, "line": self.line}


class TextRecords(Spool):
    """A record's position is its rank in the run. One that is rejected has an empty text."""

    def __init__(self, batches: Iterable[TextBatch], with_records: bool) -> None:
        super().__init__()
        self.lengths, self.totals, self.without_text = array("q"), Totals(), 0
        self._batches, self._places = Spool(), Spool()
        for name, records, texts in batches:
            count_records(self.totals, name, records)
            self.without_text += texts.count("") - len(records.rejections)
            file = file_label(name, records.part)
            for line, values, text in zip(records.lines, records.values, texts, strict=True):
                self.append(text.encode())
                self.lengths.append(len(text))
                url = json_value(url) if isinstance(url := values.get("url"), str) else ""
                self._places.append(pickle.dumps((file, line, json_value(values.get("id")), url)))
            if with_records:
                self._batches.append(pickle.dumps(replace(records, values=[])))

    def __exit__(self, *_: object) -> None:
        self._batches.__exit__()
        self._places.__exit__()
        super().__exit__()

    def text(self, position: int) -> str:
        return self.read(position).decode()

    def place(self, position: int) -> Place:
        return Place(*pickle.loads(self._places.read(position)))

    def batches(self) -> Iterator[tuple[int, Records]]:
        """Yield each with the position of its first record."""
        start = 0
        for number in range(len(self._batches)):
            yield start, (records := pickle.loads(self._batches.read(number)))
            start += len(records)


def texts_in_field(batches: Iterable[tuple[str, Records]], field: str) -> Iterator[TextBatch]:
    for name, records in batches:
        texts = [text_in(field_value(values, field)) for values in records.values]
        yield name, records, [json_value(text) if text.strip() else "" for text in texts]


def texts_of_documents(batches: Iterable[tuple[str, Batch]]) -> Iterator[TextBatch]:
    """For the formats that have no fields to name, such as WARC. Their records become JSON."""
    for name, batch in batches:
        records = Records(JSON_LINES, batch.lines, [], [], batch.rejections, batch.part)
        texts = []
        for index, url in enumerate(batch.texts):
            sighting = Sighting(name, batch.lines[index], url)
            if index in batch.details and index not in batch.rejections:
                sighting = sighting._replace(detail=batch.details[index])
            records.values.append({"id": sighting.detail.columns.get("id"), "url": url})
            records.originals.append(record_line(sighting).removesuffix("\n"))
            texts.append(document.text if (document := sighting.detail.document) else "")
        yield name, records, texts
