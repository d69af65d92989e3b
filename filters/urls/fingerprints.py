"""The digests that stand for URLs in storage."""

from collections.abc import Iterable
from hashlib import blake2b

# Copying a prepared hash takes half the time of making one with a digest size.
_new_hash = blake2b(digest_size=16).copy


def fingerprint(text: str) -> bytes:
    """Return BLAKE2b-128 of the text in UTF-8. A URL's is that of its canonical form."""
    digest = _new_hash()
    digest.update(text.encode())
    return digest.digest()


def fingerprint_of_fields(fields: Iterable[bytes]) -> bytes:
    """Each field is prefixed with its length, so no other fields, and no URL, give these bytes."""
    digest = _new_hash()
    for field in fields:
        digest.update(b"%d:" % len(field))
        digest.update(field)
    return digest.digest()


def short_key(text: str) -> int:
    """Return 64 bits of the fingerprint, for a bigint column."""
    return int.from_bytes(fingerprint(text)[:8], "big", signed=True)
