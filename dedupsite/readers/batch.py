"""What readers produce."""

from collections.abc import Sequence
from dataclasses import dataclass, field

MAX_URL_BYTES = 32 * 1024
# Databases stop using an index for much longer IN lists.
MAX_BATCH_RECORDS = 10_000


class InputError(Exception):
    """The file as a whole cannot be used. The message is one line, and names the cause."""


@dataclass(slots=True)
class Batch:
    """Consecutive records, held by column because most are nothing but a URL.

    Every text can be stored and shown: a rejected one is cut short and escaped where need be.
    """

    lines: Sequence[int]
    texts: list[str]
    rejections: dict[int, str] = field(default_factory=dict)  # reasons, by index in the batch

    def __len__(self) -> int:
        return len(self.texts)

    def after(self, count: int) -> "Batch":
        """Return the batch without its first `count` records."""
        rejections = {i - count: why for i, why in self.rejections.items() if i >= count}
        return Batch(self.lines[count:], self.texts[count:], rejections)
