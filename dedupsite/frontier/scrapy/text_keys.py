"""Gives near-duplicate texts one key in the item store, so that they can wait for each other."""

from collections.abc import Sequence

import similarity


class TextKeys:
    """A text enters the filter at once. Only the item store says whether its item was stored.

    Every call blocks, and may raise FilterError.
    """

    def __init__(self, url: str, name: str) -> None:
        self._filter = similarity.open_text_filter(url, name=f"{name}-items")

    def find(self, offers: Sequence[tuple[bytes, str]]) -> list[bytes]:
        """Return the key of an earlier text like each. A new text gets the key that it offers."""
        matches = self._filter.add_many([(key.hex(), text) for key, text in offers])
        return [
            bytes.fromhex(match.key) if match else key
            for (key, _), match in zip(offers, matches, strict=True)
        ]

    def replace(self, key: bytes, text: str) -> None:
        """Put a text in the place of one that was never stored, and so must drop no other."""
        self._filter.add(key.hex(), text, ignore_own=True)

    def close(self) -> None:
        self._filter.close()
