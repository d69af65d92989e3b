"""Signatures of sets: a 256-bit SimHash, and the keys under which near sets meet."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from filters.compiling import GOLDEN, Array, kernel, mix
from similarity.lsh.methods import Banding, Method, banding_for, table_masks
from similarity.texts.words import Runs

WORDS = 4  # Of 64 bits, the most significant first.
_LOW_BITS = np.uint64(0x0101010101010101)


class Signatures(NamedTuple):
    """A row for each set. One that is `empty` matches nothing."""

    simhashes: Array
    keys: Array
    empty: Array

    def as_bytes(self) -> list[tuple[bytes, bytes]]:
        """Return each SimHash and its keys, in the same form on every machine."""
        rows = zip(self.simhashes.astype(">u8"), self.keys.astype(">u4"), self.empty, strict=True)
        return [(s.tobytes(), b"" if empty else keys.tobytes()) for s, keys, empty in rows]

    @classmethod
    def from_bytes(cls, rows: Sequence[tuple[bytes, bytes]], method: Method) -> "Signatures":
        none = bytes(4 * key_count(method))
        keys = np.frombuffer(b"".join(keys or none for _, keys in rows), ">u4")
        return cls(
            as_words(simhash for simhash, _ in rows),
            keys.astype(np.uint32).reshape(-1, len(none) // 4),
            np.array([not keys for _, keys in rows], bool),
        )


def as_words(fingerprints: Iterable[bytes], words: int = WORDS) -> Array:
    return np.frombuffer(b"".join(fingerprints), ">u8").astype(np.uint64).reshape(-1, words)


def key_count(method: Method) -> int:
    if method.by_distance:
        return len(table_masks(64, int(method.threshold)))
    return banding_for(method.threshold).bands


def sign(sets: Runs, method: Method) -> Signatures:
    if not method.by_distance:
        return sign_in_bands(sets, banding_for(method.threshold))
    hashes = simhashes(sets)
    keys = table_keys(hashes[:, :1].copy(), int(method.threshold))
    return Signatures(hashes, keys, np.diff(sets.bounds) == 0)


def sign_in_bands(sets: Runs, banding: Banding) -> Signatures:
    keys = _band_keys(*sets, banding.bands, banding.rows)
    return Signatures(simhashes(sets), keys, np.diff(sets.bounds) == 0)


def simhashes(sets: Runs) -> Array:
    hashes: Array = _simhashes(*sets)
    return hashes


def weighted_simhash(features: Sequence[int], weights: Sequence[float]) -> Array:
    words: Array = _weighted(np.array(features, np.uint64), np.array(weights, np.float64))
    return words


def table_keys(fingerprints: Array, distance: int) -> Array:
    """Return keys of which any two fingerprints within the distance share one."""
    words = fingerprints.shape[1]
    masks = (mask.to_bytes(8 * words, "big") for mask in table_masks(64 * words, distance))
    keys: Array = _masked_keys(fingerprints, as_words(masks, words))
    return keys


@kernel
def _bits_of(feature: np.uint64, word: int) -> np.uint64:
    bits: np.uint64 = mix(feature + GOLDEN * np.uint64(word + 1))
    return bits


@kernel
def _simhashes(hashes: Array, bounds: Array) -> Array:
    result = np.zeros((len(bounds) - 1, WORDS), np.uint64)
    ones, drawn = np.empty(64, np.int64), np.empty(255, np.uint64)
    for text in range(len(result)):
        first, end = bounds[text], bounds[text + 1]
        for word in range(WORDS):
            ones[:] = 0
            # Eight counters of one byte share a register, so they are emptied every 255 features.
            for start in range(first, end, 255):
                features = hashes[start : min(start + 255, end)]
                for n in range(len(features)):
                    drawn[n] = _bits_of(features[n], word)
                for shift in range(8):
                    counters = np.uint64(0)
                    for n in range(len(features)):
                        counters += (drawn[n] >> np.uint64(shift)) & _LOW_BITS
                    for byte in range(8):
                        ones[8 * byte + shift] += np.uint8(counters >> np.uint64(8 * byte))
            for bit in range(64):
                result[text, word] |= np.uint64(2 * ones[bit] > end - first) << np.uint64(bit)
    return result


@kernel
def _weighted(features: Array, weights: Array) -> Array:
    result = np.zeros(WORDS, np.uint64)
    for word in range(WORDS):
        sums = np.zeros(64)
        for n in range(len(features)):
            bits = _bits_of(features[n], word)
            for bit in range(64):
                sums[bit] += weights[n] if (bits >> np.uint64(bit)) & np.uint64(1) else -weights[n]
        for bit in range(64):
            result[word] |= np.uint64(sums[bit] > 0) << np.uint64(bit)
    return result


@kernel
def _top(features: Array, at: int) -> np.uint32:
    return np.uint32(features[min(at, len(features) - 1)] >> np.uint64(32))


@kernel
def _band_keys(hashes: Array, bounds: Array, bands: int, rows: int) -> Array:
    count = -(-bands * rows // 32) * 32  # Whole vectors are faster than a remainder.
    factors, offsets = np.empty(count, np.uint32), np.empty(count, np.uint32)
    for n in range(count):
        drawn = mix(GOLDEN * np.uint64(n + 1))
        factors[n], offsets[n] = drawn | np.uint64(1), drawn >> np.uint64(32)
    keys, least = np.empty((len(bounds) - 1, bands), np.uint32), np.empty(count, np.uint32)
    for text in range(len(keys)):
        least[:] = 0xFFFFFFFF
        own = hashes[bounds[text] : bounds[text + 1]]
        # Four features a pass spare most loads and stores. Taking the last twice does no harm.
        for at in range(0, len(own), 4):
            a, b = _top(own, at), _top(own, at + 1)
            c, d = _top(own, at + 2), _top(own, at + 3)
            for n in range(count):
                factor, offset = factors[n], offsets[n]
                ab = min(np.uint32(factor * a + offset), np.uint32(factor * b + offset))
                cd = min(np.uint32(factor * c + offset), np.uint32(factor * d + offset))
                least[n] = min(least[n], min(ab, cd))
        for band in range(bands):
            key = GOLDEN
            for n in range(band * rows, (band + 1) * rows):
                key = mix(key ^ np.uint64(least[n]))
            keys[text, band] = key
    return keys


@kernel
def _masked_keys(fingerprints: Array, masks: Array) -> Array:
    keys = np.empty((len(fingerprints), len(masks)), np.uint32)
    for row in range(len(fingerprints)):
        for table in range(len(masks)):
            key = GOLDEN
            for word in range(masks.shape[1]):
                key = mix(key ^ (fingerprints[row, word] & masks[table, word]))
            keys[row, table] = key
    return keys
