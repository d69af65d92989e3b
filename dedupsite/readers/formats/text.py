"""Loose text, such as notes, Markdown and what tools print: a record for each URL in it."""

import re
from collections.abc import Iterator
from itertools import chain

from dedupsite.readers.batch import Detail
from dedupsite.readers.containers.chunks import numbered_lines
from dedupsite.readers.fields.prose_urls import urls_in
from dedupsite.readers.fields.scans import BANNER, FINDING, has_banner
from dedupsite.readers.fields.urls import is_link, is_url, trimmed
from dedupsite.readers.limits import MAX_RECORD_CHARS
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import TOO_LARGE, Record, sampled, titled, unreadable
from filters.messages import Message, gettext_noop

_TAGS = re.compile(r"(?:\[[^\]]*+\]\s*+-\s++)+|\[\w+://\S+\] (?:\[\w+\] )?(?=\w+://)").match
_FILE_WITH_SPACES = re.compile(r"\w+://\S*/[^\s/.]*+ [^:]*\.[a-z]{3,4}").fullmatch
_ENDS_A_CLAUSE = re.compile(r"[^?]*[，。；]|.*[，。；]\Z").match
_ESCAPED = re.compile(r"\\([_()*&#~])")
_BULLET = re.compile(r"(?:[-*+•>]|\d{1,6}[.)、])\s+").match
_COMMENTED_OUT = re.compile(r"#+\s*\w+://").match
_STATUS = re.compile(
    r"(?i)(?:\A(?:\[[\d:]+\] )?|\[|\b(?:code|status)[-:] ?)([1-5]\d\d)(?=[\s\])|]|\Z)"
)
_METHOD = re.compile(r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b")
_ARROW = re.compile(r"(?i)(?:=>|->|→)\s*(?:redirects to:\s*)?([^\s\]]+)")
_TITLE = re.compile(r"\s+(?:[-|–—]\s+)?(?![-|–—])(\S.*)").fullmatch
_RELATIVE_LINK = re.compile(r"\]\((?![a-z]+:|#|www\.)([^\s()]+)[\s)]")


def read_loose_text(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled(_records(chunks, part), "url", part)


def _records(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    passed, found = 0, False
    first = next(chunks, "")
    scan = has_banner([trimmed(line) for line in first.splitlines()[:300]])
    for number, written in numbered_lines(chain([first], chunks), MAX_RECORD_CHARS):
        if len(written) > MAX_RECORD_CHARS:
            yield unreadable(number, written, TOO_LARGE)
            continue
        line = trimmed(written)
        records = [] if scan and BANNER(line) else list(_in_line(number, line, part))
        passed, found = passed + (not records), found or bool(records)
        yield from records
    if not found:
        raise NoRecords(gettext_noop("it holds no URLs"))
    if not part.options.format:
        part.warn(
            Message(
                "read as text, from which the URLs were picked; {count} line(s) had none. "
                "If each line is one URL, use {--format} list",
                count=f"{passed:,}",
            )
        )


def _in_line(number: int, line: str, part: Part) -> Iterator[Record]:
    if _COMMENTED_OUT(line):
        return
    line = _ESCAPED.sub(r"\1", line) if "](" in line else line
    tags = _TAGS(line)
    lead = tags or _BULLET(line)
    start = lead.end() if lead else 0
    urls = [(start + at, url) for at, url in urls_in(line[start:])]
    word = line[start:].split(maxsplit=1)[0] if line[start:] else ""
    if (finding := FINDING(line)) and finding.lastindex:
        urls = [(finding.start(finding.lastindex), finding[finding.lastindex])]
    elif tags and _FILE_WITH_SPACES(line, start):
        urls = [(start, line[start:])]
    elif is_url(word) and line.startswith(" |", len(word)):
        urls = [(start, word)]
    elif word == line[start:] and is_link(word) and not (urls and (urls[0][0] > start or urls[1:])):
        # It stands alone, so any punctuation is its own, unless it is written as a sentence.
        if not (urls and (_ENDS_A_CLAUSE(word) or (lead and not tags and word[-1] in ".,;"))):
            urls = [(start, word)]
    elif not urls and "/" in word and is_url(word):
        urls = [(start, word)]
    if part.options.base:
        urls = sorted(urls + [(link.start(1), link[1]) for link in _RELATIVE_LINK.finditer(line)])
    if not urls:
        return
    at, url = urls[0]
    before, after = line[:at], line[at + len(url) :]
    status = _STATUS.search(before) or (after.lstrip()[:1] in "[(" and _STATUS.search(after))
    # A number before plain words, as in "404 pages, such as", is no status.
    if status and not (status.start() == 0 and re.search(r"\b[a-z]{4}|[^ -~\s]", before)):
        target, method = _ARROW.search(after), _METHOD.search(before)
        columns = {"status": status[1]} | ({"redirect": target[1]} if target else {})
        yield Record(number, url, Detail(columns, method[0] if method else "GET"))
    elif not at and (title := _TITLE(after)) and (len(urls) == 1 or after.lstrip()[0] == "|"):
        yield titled(number, url, title[1], part)
    else:
        yield from (Record(number, url) for _, url in urls)
