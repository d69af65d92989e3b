"""JSON Lines, and the objects of a JSON array, each with its text as written."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic_core import from_json

from dedupsite.readers.containers.chunks import split_lines
from dedupsite.readers.formats.json_objects import TOO_DEEP
from dedupsite.readers.formats.json_stream import JSONStream
from dedupsite.readers.limits import MAX_DOCUMENT_RECORD_CHARS, MIB
from dedupsite.readers.parts import Part
from dedupsite.readers.storable import SURROGATE
from dedupsite.readers.whole.batch import EXACT_JSON, Layout, Records
from filters.batches import batched_by_weight
from filters.record_keys import field_value

COMMENTS = ("#", "// ", "```")
JSON_LINES = Layout("jsonl")
UNDECODABLE = "not valid in the file's encoding"
_TOO_LONG = f"the record is longer than {MAX_DOCUMENT_RECORD_CHARS // MIB} MiB"
_MAX_PARSED_DEPTH = 200
_MAY_BE_ROUNDED = {float, list, dict}
_STRING_OR_BREAK = re.compile(r'("(?:[^"\\]++|\\.|(?!))*+")|\s++', re.DOTALL)


def read_json_lines(chunks: Iterator[str], fields: Sequence[str], part: Part) -> Iterator[Records]:
    first = 1
    for lines in split_lines(chunks, MAX_DOCUMENT_RECORD_CHARS):
        numbers = range(first, first := first + len(lines))
        records = _of_clean_lines(numbers, lines, fields, part)
        if records := records or _of_any_lines(numbers, lines, part):
            yield records


def read_json(chunks: Iterator[str], part: Part) -> Iterator[Records]:
    """A record's number in the file stands for its line."""
    first = 1
    for lines in batched_by_weight(_value_lines(JSONStream(chunks)), len, MIB // 2):
        yield _of_any_lines(range(first, first := first + len(lines)), lines, part)


def _value_lines(stream: JSONStream) -> Iterator[str]:
    def joined(found: re.Match[str]) -> str:
        return (found[1] or "").replace("\n", "\\n").replace("\r", "\\r")

    while first := stream.next_char():
        for _ in stream.items() if first == "[" else [None]:
            text = stream.written()
            yield _STRING_OR_BREAK.sub(joined, text) if "\n" in text or "\r" in text else text


def _of_clean_lines(
    numbers: Sequence[int], lines: list[str], fields: Sequence[str], part: Part
) -> Records | None:
    """The fast way, for lines of which each is an object and nothing else."""
    try:
        values = list(map(from_json, lines))
    except (ValueError, TypeError):
        return None
    if {*map(type, values)} != {dict} or max(map(len, lines)) > MAX_DOCUMENT_RECORD_CHARS:
        return None
    for field in fields:  # This parser, which takes half the time, rounds long decimals.
        for index, record in enumerate(values):
            value = record[field] if field in record else field_value(record, field)
            if type(value) in _MAY_BE_ROUNDED:
                values[index] = EXACT_JSON.decode(lines[index])
    return Records(JSON_LINES, numbers, values, lines, part=part.name)


def _of_any_lines(numbers: Sequence[int], lines: list[str], part: Part) -> Records:
    kept: list[int] = []
    records = Records(JSON_LINES, kept, [], [], part=part.name)
    for number, line in zip(numbers, lines, strict=True):
        text = line.strip().lstrip("\ufeff").removesuffix(",")
        if not text or text.startswith(COMMENTS):
            continue
        value = _object_or_cause(text)
        if isinstance(value, str):
            records.rejections[len(kept)], value, text = value, {}, "{}"
        kept.append(number)
        records.values.append(value)
        records.originals.append(line if line.strip(" \t") == text else text)
    return records


def _object_or_cause(text: str) -> dict[str, Any] | str:
    if len(text) > MAX_DOCUMENT_RECORD_CHARS:
        return _TOO_LONG
    if not text.isascii() and SURROGATE.search(text):
        return UNDECODABLE
    try:
        value = EXACT_JSON.decode(text)
    except RecursionError:
        return TOO_DEEP
    except ValueError:
        return "not valid JSON"
    if not isinstance(value, dict):
        return "not a JSON object"
    return (
        TOO_DEEP
        if text.count("{") + text.count("[") > _MAX_PARSED_DEPTH and _is_too_deep(value)
        else value
    )


def _is_too_deep(value: Any) -> bool:
    """By the fast parser's limit, so that a line fares the same whatever its neighbours are."""
    level = [value]
    for _ in range(_MAX_PARSED_DEPTH):
        inner = (x for each in level for x in (each.values() if type(each) is dict else each))
        level = [x for x in inner if isinstance(x, dict | list)]
    return any(level)
