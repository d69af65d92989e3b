"""The kinds of file that their first bytes give away."""

import re

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.compression import compression_of
from dedupsite.readers.formats import format_by_signature
from dedupsite.readers.parts import NoRecords
from filters.messages import Message, gettext_noop

ZIP = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
UNREADABLE = {
    rb"\xd0\xcf\x11\xe0": gettext_noop(
        "an old or password-protected Office file: save it as XLSX or CSV"
    ),
    rb"%PDF-": gettext_noop("a PDF document: save its URLs as text"),
    rb"\{\\rtf": gettext_noop("a rich text document: save it as plain text"),
    rb"PAR1[\x00-\x1f]|SQLite format 3": gettext_noop("a binary database: export it as CSV"),
}
# These may well hold URLs, so they are never just passed over.
OTHER_ARCHIVES = {
    rb"(?s:.{257})ustar[\x00 ]": "tar",
    rb"7z\xbc\xaf": "7z",
    rb"Rar!\x1a": "RAR",
}
_ANY = re.compile(b"|".join([*UNREADABLE, *OTHER_ARCHIVES]))


def has_signature(head: bytes) -> bool:
    return bool(
        head.startswith(ZIP)
        or _ANY.match(head)
        or compression_of(head)
        or format_by_signature(head)
    )


def check_readable(head: bytes) -> None:
    """Say what a file is, if it is of a known kind that no reader takes."""
    for start, name in OTHER_ARCHIVES.items():
        if re.match(start, head):
            raise InputError(
                Message("this is a {name} archive: unpack it, or pack its files as zip", name=name)
            )
    for start, advice in UNREADABLE.items():
        if re.match(start, head):
            raise NoRecords(Message("this is {what}", what=advice))
