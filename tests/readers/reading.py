"""Reads bytes as a file, and lays the result out for assertions."""

import io
import zipfile
from typing import NamedTuple

from dedupsite.readers import Detail, Reading, ReadOptions, read_batches

A, B, C = (f"https://example.com/{name}" for name in "abc")


class Found(NamedTuple):
    line: int
    text: str
    rejection: str | None
    detail: Detail | None
    part: str


class Pipe(io.RawIOBase):
    """Cannot seek, and gives a few bytes at a time."""

    def __init__(self, content, step=7):
        self.source, self.step = io.BytesIO(content), step

    def read(self, size=-1):
        return self.source.read(min(size, self.step))


def read(content, reading=None, **options):
    content = content.encode() if isinstance(content, str) else content
    file = io.BytesIO(content) if isinstance(content, bytes) else content
    return [
        Found(line, text, batch.rejections.get(index), batch.details.get(index), batch.part)
        for batch in read_batches(file, ReadOptions(**options), reading)
        for index, (line, text) in enumerate(zip(batch.lines, batch.texts, strict=True))
    ]


def urls(content, **options):
    """The texts, with its reason in place of each that was rejected."""
    return [found.rejection or found.text for found in read(content, **options)]


def understood(content, **options):
    reading = Reading()
    read(content, reading, **options)
    return reading


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def documents(content, **options):
    """Each record's text to compare, or None where it has no document."""
    details = (found.detail for found in read(content, **options))
    return [detail.document.text if detail and detail.document else None for detail in details]


def responses(content, **options):
    batches = read_batches(io.BytesIO(content.encode()), ReadOptions(**options), responses=True)
    details = (batch.details.get(n) for batch in batches for n in range(len(batch)))
    return [detail and detail.response for detail in details]
