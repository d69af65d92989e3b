"""The indexes of web archives: CDX and CDXJ."""

from collections.abc import Iterator

from dedupsite.readers.batch import MAX_URL_BYTES, Detail, InputError
from dedupsite.readers.containers.chunks import numbered_lines
from dedupsite.readers.fields.requests import Requests, with_archived_method
from dedupsite.readers.fields.responses import response_in
from dedupsite.readers.formats.json import parsed_line
from dedupsite.readers.limits import MAX_RECORD_CHARS
from dedupsite.readers.parts import Part
from dedupsite.readers.records import Record, sampled, unreadable
from filters.messages import gettext_noop

_LETTERS = {"b": "time", "m": "type", "s": "status", "k": "digest"}
_FIELDS = {"mime": "type"} | {
    name: name for name in ("status", "digest", "method", "redirect", "truncated")
}
_WITHOUT_HEADER = ["N", "b", "a", "m", "s", "k"]
_LONGEST_LINE = 4 * MAX_URL_BYTES


def read_cdx(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled(_cdx_records(chunks, part), "url", part)


def read_cdxj(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled(_cdxj_records(chunks, part), "url", part)


def _cdx_records(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    letters: list[str] = []
    for line, text in numbered_lines(chunks, _LONGEST_LINE):
        cells = text.split()
        if text.startswith("#"):
            continue
        if cells[0] == "CDX":
            letters = cells[1:]
            if "a" not in letters:
                raise InputError(gettext_noop("the CDX file has no field for the original URL (a)"))
            continue
        letters = letters or _WITHOUT_HEADER + ["?"] * (len(cells) - len(_WITHOUT_HEADER))
        extra, at = len(cells) - len(letters), letters.index("a")
        if len(text) > _LONGEST_LINE:
            yield unreadable(line, text, gettext_noop("longer than 32 KiB"))
        elif extra < 0:
            yield unreadable(line, text, gettext_noop("the line has too few fields"))
        else:
            # More fields are either spaces in the URL, or additions after the type and status.
            if extra and "s" in letters and not _is_status(cells[letters.index("s")]):
                cells[at : at + extra + 1] = [" ".join(cells[at : at + extra + 1])]
            pairs = dict(zip(letters, cells, strict=False))
            columns = {_LETTERS[key]: cell for key, cell in pairs.items() if key in _LETTERS}
            response = (
                response_in(columns | {"redirect": pairs.get("r")}) if part.responses else None
            )
            detail = Detail(columns, response=response) if columns else None
            key = pairs.get("N") or pairs.get("A")
            yield with_archived_method(Record(line, cells[at], detail), key)


def _is_status(cell: str) -> bool:
    return cell == "-" or (len(cell) == 3 and cell.isdecimal())


def _cdxj_records(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    requests = Requests("url", [], part)
    for line, text in numbered_lines(chunks, MAX_RECORD_CHARS):
        if text.startswith(("!", "@", "#")):
            continue
        key, brace, rest = text.partition(" {")
        entry = parsed_line(line, text if len(text) > MAX_RECORD_CHARS else brace + rest)
        url = entry.fields.get("url") or entry.fields.get("uri")
        if entry.rejection or not isinstance(url, str):
            reason = entry.rejection or gettext_noop("the record lacks the URL's field")
            yield unreadable(line, text, reason)
            continue
        columns = {name: entry.fields[key] for key, name in _FIELDS.items() if key in entry.fields}
        key, _, time = key.partition(" ")
        record = requests.record(line, url, {"time": time, **columns}, entry.value)
        yield with_archived_method(record, key)
