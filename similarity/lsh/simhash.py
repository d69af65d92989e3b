"""SimHash fingerprints as integers."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from math import isfinite
from operator import index

BITS = (64, 128, 256)

Feature = str | bytes
Features = Mapping[str, float] | Mapping[bytes, float] | Iterable[Feature | tuple[Feature, float]]


def simhash(content: str | Features, bits: int = 64) -> int:
    """Return the fingerprint of a text's three-word shingles, or of the given features.

    Features are strings or bytes: alone, in (feature, weight) pairs, or as a mapping to weights.
    A shorter fingerprint is the top of a longer one. With no word or feature, it is 0. The result
    is the same in every process and release.
    """
    from similarity.lsh import signatures
    from similarity.texts.shingles import shingle_sets

    check_bits(bits)
    if isinstance(content, bytes | bytearray):
        raise TypeError("simhash takes a text as str, not bytes; decode it first")
    if isinstance(content, str):
        words = signatures.simhashes(shingle_sets([content]))[0]
    else:
        words = signatures.weighted_simhash(*_hashed(content))
    return int.from_bytes(words[: bits // 64].astype(">u8").tobytes(), "big")


def hamming(first: int, second: int) -> int:
    """Return the number of bits in which two fingerprints differ."""
    first, second = index(first), index(second)
    if first < 0 or second < 0:
        raise ValueError("a fingerprint cannot be negative; was it kept in a signed column?")
    return (first ^ second).bit_count()


def check_bits(bits: int) -> None:
    if bits not in BITS:
        raise ValueError(f"bits must be 64, 128 or 256, not {bits!r}")


def _hashed(features: Features) -> tuple[list[int], list[float]]:
    hashes, weights = [], []
    for item in features.items() if isinstance(features, Mapping) else features:
        feature, weight = item if isinstance(item, tuple | list) else (item, 1)
        if not isinstance(feature, str | bytes):
            raise TypeError(f"a feature must be str or bytes, not {type(feature).__name__}")
        if not isfinite(weight):
            raise ValueError(f"the weight of {feature[:50]!r} must be finite, not {weight}")
        data = feature.encode(errors="surrogatepass") if isinstance(feature, str) else feature
        hashes.append(int.from_bytes(blake2b(data, digest_size=8).digest(), "big"))
        weights.append(weight)
    return hashes, weights
