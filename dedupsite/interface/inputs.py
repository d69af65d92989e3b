"""Tells paths from URLs, and hands both to the commands' readers."""

import json
import os
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from io import BufferedReader
from itertools import chain, islice
from typing import Any, Protocol

from dedupsite.dedup.outcomes import Outcome, Sighting
from dedupsite.interface.arguments import FilePath
from dedupsite.interface.errors import Error, blaming, with_keywords
from dedupsite.interface.results import Remarks, Row
from dedupsite.interface.rows import items_of, json_row
from dedupsite.readers import Batch, Reading, ReadOptions, read_batches, read_folder
from dedupsite.readers.containers.chunks import CHUNK_BYTES, ChunkFile
from dedupsite.readers.fields.urls import is_url
from filters.batches import batched_by_weight
from filters.rules import Rules
from filters.urls.spelling import mask_in_prose

SAMPLED_ITEMS = 1000  # Asking the disk about every one of a million URLs would be slow.
_DATA_FILE = re.compile(
    r"(?i)\.(?:w?arc|wacz|har|cdxj?|[ct]sv|xlsx|parquet|(?:nd)?jsonl?|xml|txt|log|md"
    r"|t?gz|bz2|xz|zst|zip|tar)\Z"
)
_HOW_TO_SAY = 'give files as pathlib.Path, and URLs with their scheme or as {"url": ...}'
_ENCODER, _NO_RULES = json.JSONEncoder(ensure_ascii=False), Rules()


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


Data = FilePath | Iterable[Any] | DataFrame


class Input:
    """An argument with records. What is passed over or rejected goes to `remarks`. Raises Error."""

    def __init__(self, given: Data, name: str, options: ReadOptions, remarks: Remarks) -> None:
        self._name, self._options, self._remarks = name, options, remarks
        with blaming(name):
            items = iter([given]) if isinstance(given, str | os.PathLike) else items_of(given)
        sample = [*islice(items, SAMPLED_ITEMS)]
        if not sample:
            raise Error(f"{name}: it is empty")
        self._items = chain(sample, items)
        are_paths = isinstance(given, str) or _are_paths(sample, options.base)
        self._paths = [*map(existing_path, self._items)] if are_paths else []

    def batches(self) -> Iterator[tuple[str, Batch]]:
        for name in self._paths or [self._name]:
            reading = Reading()
            batches = self._file(name, reading) if self._paths else self._rows(reading)
            with blaming(name), closing(batches):
                for batch in batches:
                    yield name, batch
                    self._note_rejections(name, batch)  # By now, its URLs have been parsed too.
            self._remarks.warnings.extend(f"{name}: {with_keywords(w)}" for w in reading.warnings)

    def _file(self, path: str, reading: Reading) -> Generator[Batch, None, None]:
        with blaming(path, OSError):
            if os.path.isdir(path):
                yield from read_folder(path, self._options, reading, texts=False, responses=True)
                return
            with open(path, "rb") as file:
                yield from read_batches(
                    file, self._options, reading, name=path, texts=False, responses=True
                )

    def _rows(self, reading: Reading) -> Generator[Batch, None, None]:
        rows = (json_row(item, number) for number, item in enumerate(self._items, 1))
        # Half of a surrogate pair becomes JSON's own escape, and costs only its record.
        lines = (f"{_ENCODER.encode(row)}\n".encode(errors="backslashreplace") for row in rows)
        chunks = map(b"".join, batched_by_weight(lines, len, CHUNK_BYTES))
        options = replace(self._options, format="jsonl", encoding="utf-8")
        with BufferedReader(ChunkFile(chunks)) as file:
            yield from read_batches(file, options, reading, texts=False, responses=True)

    def _note_rejections(self, name: str, batch: Batch) -> None:
        for index, why in sorted(batch.rejections.items()):
            sighting = Sighting.in_batch(name, batch, index, self._options.base)
            self._remarks.rejected.append(Row.of(Outcome(sighting, _NO_RULES, rejection=why)))


def existing_path(given: object) -> str:
    if not isinstance(given, str | os.PathLike):
        raise Error(f"paths cannot be mixed with rows, such as this {type(given).__name__}")
    path = os.fsdecode(given)
    if "://" in path and not os.path.exists(path):
        raise Error(
            f"{mask_in_prose(path)}: a path is expected here, and no URL is ever fetched; "
            "give URLs in a list of their own"
        )
    with blaming(path, OSError, ValueError):
        os.stat(path)
    return path


def _are_paths(sample: list[Any], base: str | None) -> bool:
    if any(isinstance(item, os.PathLike) for item in sample):
        return True
    bare = [item for item in sample if isinstance(item, str) and "://" not in item]
    if len(bare) < len(sample):
        if file := next(filter(os.path.isfile, bare), None):
            raise Error(f"{file} is a file, but stands among URLs or rows: {_HOW_TO_SAY}")
        return False
    if any(map(os.path.isfile, bare)):
        return True
    may_be_urls = [text for text in bare if (base or is_url(text)) and not _DATA_FILE.search(text)]
    if may_be_urls and all(map(os.path.isdir, bare)):
        raise Error(f"{may_be_urls[0]} may be a folder or a URL: {_HOW_TO_SAY}")
    if not may_be_urls and (missing := [text for text in bare if not os.path.exists(text)]):
        raise Error(f"{missing[0]}: No such file or directory; {_HOW_TO_SAY}")
    return not may_be_urls
