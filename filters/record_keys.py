"""The key of a record by some of its fields. `dedup --key` and the item pipeline both use it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from filters.rules import Rules
from filters.urls.canonical import InvalidURL
from filters.urls.fingerprints import fingerprint_of_fields


def record_key(record: Mapping[str, Any], fields: Sequence[str], rules: Rules) -> bytes | None:
    """Return 16 bytes, or None if one of the fields is missing, null or blank.

    The number 123 and the text "123" are one key. A URL is compared under the rules.
    """
    parts = [b"record"]
    for field in fields:
        if not (text := key_text(field_value(record, field), rules)):
            return None
        parts += field.encode(errors="surrogatepass"), text.encode(errors="surrogatepass")
    return fingerprint_of_fields(parts)


def field_value(record: Any, field: str) -> Any:
    """A dotted name reaches a nested field, unless a field has that very name."""
    if not isinstance(record, Mapping):
        return None
    if field in record:
        return record[field]
    names = field.split(".")
    for count in range(1, len(names)):
        if (outer := ".".join(names[:count])) in record:
            return field_value(record[outer], ".".join(names[count:]))
    return None


def key_text(value: Any, rules: Rules) -> str:
    if isinstance(value, str):
        if (text := value.strip())[:8].lower().startswith(("http://", "https://")):
            with suppress(InvalidURL):
                return rules.canonical(text)
        return text
    if value is None or value != value:  # NaN is a data frame's null.
        return ""
    if isinstance(value, float | Decimal) and value % 1 == 0:
        return str(int(value))
    if isinstance(value, bool | list | tuple | Mapping):
        return json.dumps(value, sort_keys=True, default=str) if value or value is False else ""
    return str(value)
