"""ARC, the Internet Archive's format before WARC: a record for each capture."""

import io
import re
from collections.abc import Iterator

from dedupsite.readers.batch import MAX_URL_BYTES, InputError
from dedupsite.readers.containers.chunks import ChunkFile
from dedupsite.readers.formats.warc_responses import http_record, read_block
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled
from filters.messages import Message, gettext_noop

# The URL, the server's address and the time. Versions 1 and 2 both end with the length.
_HEADER = re.compile(rb"(\w+:.*?) [\w.:-]+ (\d{8,17}) .*? (\d{1,18})\s*").fullmatch


def read_arc(chunks: Iterator[bytes], part: Part) -> Iterator[Record]:
    part.found_encoding("utf-8")
    return sampled(_captures(io.BufferedReader(ChunkFile(chunks)), part), "url", part)


def _captures(file: io.BufferedIOBase, part: Part) -> Iterator[Record]:
    number, found = 0, False
    while line := file.readline(2 * MAX_URL_BYTES):
        if not line.strip():
            continue
        number += 1
        header = _HEADER(line)
        block, _, missing = read_block(file, int(header[3]) if header else 0)
        if missing or not header:
            raise InputError(
                Message("the ARC file is cut short or damaged at record {number}", number=number)
            )
        if not header[1].startswith((b"filedesc:", b"dns:")):
            found, url = True, header[1].decode(errors="surrogateescape")
            yield http_record(number, url, header[2].decode(), block, part)
    if not found:
        raise NoRecords(gettext_noop("it holds no URLs"))
