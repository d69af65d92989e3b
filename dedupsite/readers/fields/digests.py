"""Reads the digest of a body, however a crawler wrote it."""

import base64
import hashlib
import re
from contextlib import suppress

_DIGEST = re.compile(
    r"(?i)(?:(md5|sha-?1|sha-?256|sha-?512):)?([0-9a-f]{32,128}|[a-z2-7]{26,103})=*"
)
# Screaming Frog writes an MD5 as a number, without its leading zeros.
_SHORT_MD5 = re.compile(r"(?i)[1-9a-f][0-9a-f]{26,30}")
# Most WARC files have this spelling. `base64` would decode it in Python, digit by digit.
_BASE32_SHA1 = re.compile(r"(sha1):([A-Z2-7]{32})")
_AS_DIGITS = bytes.maketrans(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", b"0123456789abcdefghijklmnopqrstuv"
)
_ALGORITHMS = {16: "md5", 20: "sha1", 32: "sha256", 64: "sha512"}
# An index has only the digest of what was sent: nothing, as gzip, zlib and br usually pack it.
_EMPTY_STREAMS = [
    *(
        b"\x1f\x8b\x08\0\0\0\0\0%c%c\x03" % (level, system) + bytes(9)
        for level in (0, 2, 4)
        for system in (0, 3, 255)
    ),
    *(b"x\x9c\x03\0\0\0\0\x01", b"\x06", b";"),
]
_EMPTY_BODIES = [
    *(b"", b"0\r\n\r\n", *_EMPTY_STREAMS),
    *(b"%x\r\n%b\r\n0\r\n\r\n" % (len(stream), stream) for stream in _EMPTY_STREAMS),
]
_OF_NOTHING = {
    hashlib.new(name, body, usedforsecurity=False).digest()
    for name in _ALGORITHMS.values()
    for body in _EMPTY_BODIES
}


def digest_of(written: str) -> str:
    """Return "" for an unknown algorithm or spelling, and for the digest of an empty body."""
    raw, written = b"", written.strip()
    if found := _BASE32_SHA1.fullmatch(written):
        raw = int(found[2].encode().translate(_AS_DIGITS), 32).to_bytes(20)
    elif found := _DIGEST.fullmatch(
        written.zfill(32) if _SHORT_MD5.fullmatch(written) else written
    ):
        with suppress(ValueError):
            raw = base64.b32decode(found[2].upper() + "=" * (-len(found[2]) % 8))
        if not (found[1] and len(raw) in _ALGORITHMS):
            with suppress(ValueError):
                raw = bytes.fromhex(found[2])
    name = _ALGORITHMS.get(len(raw), "")
    named = found and found[1] and found[1].lower().replace("-", "")
    # A crawler that has no digest may write zeros.
    usable = name and named in (None, name) and raw not in _OF_NOTHING and any(raw)
    return f"{name}:{raw.hex()}" if usable else ""
