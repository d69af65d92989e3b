"""Works out a text's format from its first lines, and hands it to that format's reader."""

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from dedupsite.readers.batch import AmbiguousInput, Batch, InputError
from dedupsite.readers.containers.compression import compression_of
from dedupsite.readers.fields.document_columns import DOCUMENT_KEY
from dedupsite.readers.fields.urls import (
    SEPARATORS,
    is_comment,
    is_link,
    is_url,
    trimmed,
    without_suffix,
)
from dedupsite.readers.formats import FORMATS, format_by_signature, format_by_start
from dedupsite.readers.formats.plain import read_plain
from dedupsite.readers.limits import HEAD_CHARS, HEAD_LINES, MAX_RECORD_CHARS
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import batches
from filters.lazy import lazy_pattern
from filters.messages import Message, gettext_noop

_JSON_FORMATS = {"json", "jsonl", "har"}
_BARE_URL = re.compile(
    r"https?://[a-z0-9-]+\.[a-z0-9.-]+(?:/[\w%&+./:=?@~#-]*)?", re.ASCII
).fullmatch
_LINE_END = re.compile("\r\n|\r|\n")
_SECOND_LINE = lazy_pattern(r"[\r\n]\S")
_MAY_SEPARATE = lazy_pattern(rf'[{SEPARATORS}"]| (?:\d|\w+:/)')
_JSON = lazy_pattern(r"""\{\s*(?:["'}/]|\w+\s*:|\Z)|\[\s*(?:["'{\[\]/]|null|-?[\d.]+\s*,|\Z)""")
_XML_OR_PAGE = lazy_pattern(r"(?i)<\?xml|<!doctype|<html|urlset|sitemapindex")
_JSON_TOKEN = lazy_pattern(rf'(?:{DOCUMENT_KEY}|")(?:[^"\\]++|\\.|(?!))*+"?|[][]')
ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
is_tar = re.compile(rb"(?s:.{257})ustar[\x00 ]").match
UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": gettext_noop(
        "an old or password-protected Office file: save it as XLSX or CSV"
    ),
    rb"%PDF-": gettext_noop("a PDF document: save its URLs as text"),
    rb"\{\\rtf": gettext_noop("a rich text document: save it as plain text"),
    rb"SQLite format 3": gettext_noop("a binary database: export it as CSV"),
    rb"#Software: Microsoft Internet|#Version: 1\.0\s+#(?:Date|Fields): ": gettext_noop(
        "a log in the W3C format: save its requests' URLs as a list"
    ),
    rb"bplist0": gettext_noop("a binary property list: convert it with plutil -convert xml1"),
    rb"mozLz40": gettext_noop("a compressed Firefox backup: export the bookmarks as HTML"),
}
# These may well hold URLs, so they are never just passed over.
OTHER_ARCHIVES = {rb"7z\xbc\xaf": "7z", rb"Rar!\x1a": "RAR"}
_ANY = re.compile(b"|".join([*UNREADABLE, *OTHER_ARCHIVES]))


def read_text(chunks: Iterator[str], part: Part, live: bool) -> Iterator[Batch]:
    head, lines, chunks = _first_lines(chunks, part, live)
    if not (part.options.format or part.options.column) and is_bare_list(head):
        part.found_format("list")
        yield from read_plain(chunks, part)
        return
    evident = structured_format(lines)
    kind = part.options.format or evident
    # A table may look like JSON by its quotes, and whoever names its column has looked at it.
    if kind == "csv" and evident and lines[0][0] != '"' and not part.options.column:
        raise wrong_format(kind, evident)
    if kind is None or kind == "csv":
        from dedupsite.readers.detect.list_or_table import read_list_or_table

        yield from read_list_or_table(head, lines, chunks, part)
        return
    part.found_format(kind)
    if kind == "list":
        if evident and not any(map(is_url, lines)):
            raise wrong_format("list", evident)
        yield from read_plain(chunks, part)
        return
    if lines and not _could_be(kind, evident, lines):
        raise wrong_format(kind, evident)
    yield from batches(FORMATS[kind].read(chunks, part), part)


def is_bare_list(head: str) -> bool:
    """Say whether its first lines leave no doubt, which spares loading the code that would judge.

    A property test holds this equal to that judgement.
    """
    lines = _LINE_END.split(head, HEAD_LINES)[:HEAD_LINES]
    lines = lines[:-1] if len(lines) < HEAD_LINES and not lines[-1] else lines
    return bool(lines) and all(map(_BARE_URL, lines))


def wrong_format(named: str, evident: str | None = None) -> AmbiguousInput:
    hint = Message(", but looks like {evident}", evident=evident) if evident else ""
    return AmbiguousInput(
        Message(
            "the file is not {named}{hint}: change {--format}, or leave it out",
            named=named,
            hint=hint,
        )
    )


def _could_be(kind: str, evident: str | None, lines: list[str]) -> bool:
    if kind == evident or {kind, evident} <= _JSON_FORMATS:
        return True
    if kind == "cdx" and not evident:
        return any(map(is_url, lines[0].split()[2:3]))
    if kind in _JSON_FORMATS:
        return kind == "jsonl" and any(map(_is_json, lines))
    return not FORMATS[kind].start


def _first_lines(
    chunks: Iterator[str], part: Part, live: bool
) -> tuple[str, list[str], Iterator[str]]:
    """Return the start of the text, those of its lines that say something, and all the chunks."""
    head = ""
    for chunk in chunks:
        head += chunk
        if len(head) >= HEAD_CHARS:
            size = HEAD_CHARS
            if head[0] == "{" and not _LINE_END.search(head, 0, size):
                size, head, chunks = _past_first_line(head, chunks)
                if not size:  # Stands for a record, and for the lines that may follow it.
                    return head, ["{}", "{}"], chain([head], chunks)
            lines = _lines_of(head[:size], part, ended=False)
            return head, lines or _lines_of(head, part, ended=True), chain([head], chunks)
        if live and "\n" in chunk:
            lines = _lines_of(head, part, ended=False)
            if len(lines) == HEAD_LINES or (lines and _is_surely_list(lines, part)):
                return head, lines, chain([head], chunks)
    return head, _lines_of(head, part, ended=True), iter([head])


def _past_first_line(head: str, chunks: Iterator[str]) -> tuple[int, str, Iterator[str]]:
    """Only a second line tells JSON Lines from one long value. Return how much to look at.

    That is nothing if the line is a record whose document is too long to look past.
    """
    held, size = deque([head]), len(head)
    while not _LINE_END.search(held[-1]) and size <= MAX_RECORD_CHARS:
        if (chunk := next(chunks, None)) is None:
            break
        held.append(chunk)
        size += len(chunk)
    if _LINE_END.search(held[-1]):
        held.append(next(chunks, ""))
        if _SECOND_LINE.search(held[-2] + held[-1]):
            return size + len(held[-1]), "".join(held), chunks
    looked_at = 0 if size > MAX_RECORD_CHARS and _is_long_record("".join(held)) else HEAD_CHARS
    held.popleft()
    return looked_at, head, chain((held.popleft() for _ in range(len(held))), chunks)


def _is_long_record(start: str) -> bool:
    """Say whether JSON is largely a document of its own, as opposed to one in a list."""
    depth = 0
    for token in islice(_JSON_TOKEN.finditer(start), 100_000):
        depth += (token[0] == "[") - (token[0] == "]")
        if token[1] and depth == 0 and token.end() - token.start() > len(start) // 4:
            return True
    return False


def _lines_of(text: str, part: Part, ended: bool) -> list[str]:
    written = _LINE_END.split(text)
    lines: list[str] = []
    for line in written if ended else written[:-1]:
        bare = trimmed(line)
        header = not lines and re.match(r"#[,;\t]", bare)
        if bare and (header or not is_comment(bare, part.options.base)):
            lines.append(bare if bare[0] in '{["<' else without_suffix(bare))
            if len(lines) == HEAD_LINES:
                break
    if not ended and len(lines) < 2 and len(text) > HEAD_CHARS // 2:
        lines.append(trimmed(written[-1]))
    return [line for line in lines if line]


def _is_surely_list(lines: list[str], part: Part) -> bool:
    """Say whether a pipe has sent enough, so that its URLs need not wait for more."""
    if part.options.format:
        return part.options.format == "list"
    bare = sum(is_link(line) and not _MAY_SEPARATE.search(line) for line in lines)
    return bare >= len(lines) / 2 and not structured_format(lines)


def structured_format(lines: list[str]) -> str | None:
    lines = [line for line in lines if not line.startswith(("// ", "/* "))]
    if not lines:
        return None
    first = lines[0]
    if evident := format_by_start(lines):
        # Markdown may start with a comment or a tag.
        markdown = evident == "sitemap" and not _XML_OR_PAGE.search("\n".join(lines))
        return None if markdown and any("](http" in line for line in lines) else evident
    if first[0] == '"':
        return "jsonl" if all(map(_is_json, lines)) and any("\\" in x for x in lines) else None
    opens = _JSON.match(" ".join(line[:100] for line in lines[:2]))
    values = [line for line in lines if line[0] in "{[" and _is_json(line)]
    mostly = len(values) >= len(lines) / 2 and not _is_one_document(lines)
    if len(lines) > 1 and values and (values[0] is first or mostly):
        return "jsonl"
    return "json" if opens else None


def _is_one_document(lines: list[str]) -> bool:
    return lines[0][0] == "[" or lines[0][-1] in "{[" or (lines[0][-1] == "," and "[" in lines[0])


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True


def has_signature(head: bytes) -> bool:
    return bool(
        head.startswith(ZIP)
        or is_tar(head)
        or _ANY.match(head)
        or compression_of(head)
        or format_by_signature(head)
    )


def check_readable(head: bytes) -> None:
    """Say what a file is, if it is of a known kind that no reader takes."""
    for start, name in OTHER_ARCHIVES.items():
        if re.match(start, head):
            raise InputError(
                Message("this is a {name} archive: unpack it, or pack its files as zip", name=name)
            )
    for start, advice in UNREADABLE.items():
        if re.match(start, head):
            raise NoRecords(Message("this is {what}", what=advice))
