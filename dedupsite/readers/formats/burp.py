"""The items that Burp Suite saves as XML: requests, with their bodies and responses."""

import base64
import re
from collections.abc import Iterator

from dedupsite.readers.batch import Detail
from dedupsite.readers.fields.requests import BAD_METHOD, body_bytes, method_named
from dedupsite.readers.formats.warc_responses import MAX_BLOCK_BYTES, http_record
from dedupsite.readers.formats.xml import restored, text_elements
from dedupsite.readers.parts import NoRecords, Part
from dedupsite.readers.records import Record, sampled
from filters.messages import gettext_noop

# In base64, this is just more than a capture's reader looks at.
_LONGEST = MAX_BLOCK_BYTES // 3 * 4 + 8
_FIELDS = ("url", "method", "request", "response", "status")
_TYPE = re.compile(rb"(?im)^content-type:(.*)")


def read_burp(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    return sampled(_records(chunks, part), "url", part)


def _records(chunks: Iterator[str], part: Part) -> Iterator[Record]:
    number, item, encoded = 0, dict[str, str](), set[str]()
    for path, attributes, text in text_elements(chunks, part, _LONGEST):
        if len(path) == 3 and path[2] in _FIELDS:
            item[path[2]] = restored(text)
            encoded.update(path[2:] if attributes.get("base64", "").lower() == "true" else ())
        elif path[1:] == ("item",):
            number += 1
            yield _record(number, item, encoded, part)
            item, encoded = {}, set()
    if not number:
        raise NoRecords(gettext_noop("the Burp file has no items"))


def _record(number: int, item: dict[str, str], encoded: set[str], part: Part) -> Record:
    url = item.get("url", "")
    if (method := method_named(item.get("method"))) is None:
        return Record(number, url, None, BAD_METHOD)
    try:
        request, response = (
            base64.b64decode("".join(text.split())[:_LONGEST])
            if name in encoded
            else body_bytes(text)
            for name in ("request", "response")
            for text in [item.get(name, "")]
        )
    except ValueError:
        return Record(number, url, None, gettext_noop("its base64 is damaged"))
    head, body, *_ = *re.split(rb"\r?\n\r?\n", request, maxsplit=1), b""
    kind = found[1].strip().decode("latin-1") if body and (found := _TYPE.search(head)) else ""
    record = http_record(number, url, "", response, part) if response else Record(number, url)
    status = {"status": item["status"].strip()} if item.get("status", "").strip() else {}
    detail = record.detail or Detail(status)
    return record._replace(detail=detail._replace(method=method, body=body, content_type=kind))
