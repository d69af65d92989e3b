"""How large a file and its pieces may be. `batch` has the limits of a single record."""

import os

from dedupsite.readers.batch import MAX_DETAIL_BYTES, InputError
from filters.messages import Message, gettext_noop

MIB = 1024 * 1024
HEAD_CHARS, HEAD_LINES = 256 * 1024, 300  # A text's format is told from this much of it.
TITLE_CHARS = 500
DEFAULT_UNPACKED_BYTES = 32 * 1024 * MIB
MAX_LAYERS = 4
MAX_MEMBERS = 200_000
MAX_DEPTH = 64
MAX_TABLE_COLUMNS = 16_384
# The text of one row, line or JSON value. Quotes and escapes make it longer than what it holds.
MAX_RECORD_CHARS = 2 * MAX_DETAIL_BYTES
# The same with a document in it, whose letters JSON may escape to three times their bytes.
MAX_DOCUMENT_RECORD_CHARS = 32 * MIB
MAX_SHEET_ROWS = 1_048_576
MAX_WORKBOOK_BYTES = 2048 * MIB
MAX_WORKBOOK_HELD_BYTES = 256 * MIB


class Allowance:
    """What one file may still unpack to, through all its layers and members."""

    def __init__(self) -> None:
        setting = os.environ.get("DEDUPSITE_MAX_UNPACKED_BYTES") or str(DEFAULT_UNPACKED_BYTES)
        if not setting.isdecimal() or not int(setting):
            raise InputError(
                gettext_noop("DEDUPSITE_MAX_UNPACKED_BYTES must be a whole number above zero")
            )
        self._limit = int(setting)
        self.spent = self._members = 0

    def expect(self, size: int) -> None:
        if self.spent + size > self._limit:
            raise InputError(
                Message(
                    "the file unpacks to more than {limit} bytes (DEDUPSITE_MAX_UNPACKED_BYTES)",
                    limit=f"{self._limit:,}",
                )
            )

    def spend(self, size: int) -> None:
        self.expect(size)
        self.spent += size

    def admit(self, members: int) -> None:
        self._members += members
        if self._members > MAX_MEMBERS:
            raise too_many_members()


def too_many_members() -> InputError:
    return InputError(
        Message("the archive has more than {limit} members", limit=f"{MAX_MEMBERS:,}")
    )
