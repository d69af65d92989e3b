"""The keys by which records are compared."""

from dataclasses import dataclass

from dedupsite.readers.batch import Batch
from filters import InvalidURL, canonical_url
from filters.fingerprints import fingerprint


@dataclass(slots=True)
class KeyedBatch:
    """A batch with each record's canonical URL and fingerprint, both empty for a rejection."""

    batch: Batch
    canonicals: list[str]
    fingerprints: list[bytes]


def key_batch(batch: Batch) -> KeyedBatch:
    """Work out the keys, and add the records that are not valid URLs to the batch's rejections."""
    rejections = batch.rejections
    canonicals = [""] * len(batch)
    for index, text in enumerate(batch.texts):
        if index not in rejections:
            try:
                canonicals[index] = canonical_url(text)
            except InvalidURL as error:
                rejections[index] = str(error)
    return KeyedBatch(batch, canonicals, [fingerprint(url) if url else b"" for url in canonicals])
