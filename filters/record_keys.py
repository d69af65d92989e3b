"""The key of a record by some of its fields. `dedup --key` and the item pipeline both use it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import datetime
from decimal import Decimal
from hashlib import blake2b
from itertools import chain
from typing import Any

from filters.rules import Rules
from filters.urls.canonical import InvalidURL, canonical_url

# Filters store the keys, so any change to what a record's key is must raise this.
RECORD_KEY_VERSION = 1
# The personalisation keeps these digests apart from those of URLs, requests and other versions.
_new_hash = blake2b(digest_size=16, person=b"record key %d" % RECORD_KEY_VERSION).copy
# A data frame saves whole numbers so, once their column has an empty cell.
_WHOLE_FLOAT = re.compile(r"(?:0|-?[1-9][0-9]*)\.0").fullmatch
_MAX_SPELLED_EXPONENT = 400  # Beyond any float. 1e999999999 in full would take a gigabyte.


def record_key(record: Mapping[str, Any], fields: Sequence[str], rules: Rules) -> bytes | None:
    """Return 16 bytes, or None if one of the fields is missing, null or blank.

    The number 123 and the text "123" are one key. A URL is compared under the rules. The fields'
    names are part of the key, and their order and letter case are not.
    """
    return key_function(fields, rules)(record)


def key_function(
    fields: Sequence[str], rules: Rules
) -> Callable[[Mapping[str, Any]], bytes | None]:
    """Return `record_key` for these fields, which is faster on many records."""
    named = sorted((field.lower(), field) for field in set(fields))
    labelled = [(field, f"{len(name)}:{name}") for name, field in named]

    def key(record: Mapping[str, Any]) -> bytes | None:
        spelled = ""
        for field, label in labelled:
            value = record[field] if field in record else field_value(record, field)
            if not (text := key_text(value, rules)):
                return None
            spelled += f"{label}{len(text)}:{text}"
        digest = _new_hash()
        digest.update(spelled.encode("utf-8", "surrogatepass"))
        return digest.digest()

    return key


def field_value(record: Any, field: str) -> Any:
    """A dotted name reaches a nested field, unless a field has that very name.

    Through a list, it gives that field of each item.
    """
    if isinstance(record, list | tuple):
        values = [field_value(item, field) for item in record]
        return values if any(value is not None for value in values) else None
    if type(record) is not dict and not isinstance(record, Mapping):
        return None
    if field in record:
        return record[field]
    dot = -1
    while (dot := field.find(".", dot + 1)) >= 0:
        outer = field[:dot]
        if outer in record and (value := field_value(record[outer], field[dot + 1 :])) is not None:
            return value
    return None


def key_text(value: Any, rules: Rules) -> str:
    """Spell a value so that equal ones are spelled alike. One that is no key gives ""."""
    if isinstance(value, str):
        text = value.strip()
        if "://" in text and text[:8].lower().startswith(("http://", "https://")):
            try:
                return rules.canonical(text) if rules.steps else canonical_url(text)
            except (InvalidURL, UnicodeError):
                return text
        return text[:-2] if text.endswith(".0") and _WHOLE_FLOAT(text) else text
    if type(value) is int:
        return str(value)
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float | Decimal):
        return _number_text(Decimal(str(value)))
    if isinstance(value, Mapping):
        named = sorted((str(name), key_text(each, rules)) for name, each in value.items())
        is_blank = not any(text for _, text in named)
        return "" if is_blank else f"{{{_joined(chain.from_iterable(named))}}}"
    if isinstance(value, list | tuple | Set):
        texts = [key_text(each, rules) for each in value]
        texts = sorted(texts) if isinstance(value, Set) else texts
        return f"[{_joined(texts)}]" if any(texts) else ""  # Item loaders give [""] for nothing.
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, datetime):  # A spreadsheet's date is a time at midnight.
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _joined(texts: Iterable[str]) -> str:
    """With lengths, not quotes, whose escapes would double at each level of nesting."""
    return "".join(f"{len(text)}:{text}" for text in texts)


def _number_text(number: Decimal) -> str:
    if number.is_nan():  # A data frame's null.
        return ""
    if not number:
        return "0"
    if number.is_infinite() or abs(number.adjusted()) > _MAX_SPELLED_EXPONENT:
        return str(number)
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def text_in(value: Any) -> str:
    """A list or an object, such as a chat's messages, has the texts of its values."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        return "\n".join(map(text_in, value.values() if isinstance(value, dict) else value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value) if type(value) in (int, float, Decimal) else ""
