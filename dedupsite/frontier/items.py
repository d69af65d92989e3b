"""Turns items and keys into the bytes that are stored, and back. Nothing is pickled."""

import json
from hashlib import blake2b
from json.encoder import encode_basestring_ascii
from typing import Any

_dump = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
_scan = json.JSONDecoder().raw_decode


def encode(item: Any) -> bytes:
    """Raises TypeError or ValueError for an item that would not come back equal."""
    if type(item) is str and item.isascii():
        return b"j" + encode_basestring_ascii(item).encode()
    if isinstance(item, bytes | bytearray):
        return b"b" + item
    try:
        text = _dump(item)
        equal = _scan(text)[0] == item
    except TypeError as error:
        raise TypeError(f"an item must be a JSON value or bytes: {error}") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the item cannot be written as JSON: {error}") from None
    if not equal:
        raise TypeError(
            "the item would not come back equal: JSON has no tuples, and only strings as keys"
        )
    return b"j" + text.encode()


def decode(payload: bytes) -> Any:
    """Raises ValueError."""
    mark = payload[:1]
    if mark == b"b":
        return payload[1:]
    if mark != b"j":
        raise ValueError("it is marked as neither JSON nor bytes")
    text = payload[1:].decode()
    try:
        item, end = _scan(text)
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    if end < len(text) and text[end:].strip():
        raise ValueError("something follows its JSON")
    return item


def decode_or_keep(payload: bytes) -> Any:
    try:
        return decode(payload)
    except ValueError:
        return payload


def digest(key: str | bytes) -> bytes:
    if isinstance(key, str):
        key = key.encode("utf-8", "surrogatepass")
    elif not isinstance(key, bytes):
        raise TypeError(f"a key must be str or bytes, not {type(key).__name__}")
    return blake2b(key, digest_size=16).digest()
