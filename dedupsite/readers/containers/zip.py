"""Zip files, opened within the limits."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, cast

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import CHUNK_BYTES, seekable_copy
from dedupsite.readers.limits import MIB, Allowance, too_many_members
from dedupsite.readers.parts import NoRecords
from dedupsite.readers.storable import unused_name
from filters.messages import gettext_noop

_MAX_DIRECTORY_BYTES = 32 * MIB
_LITTER = re.compile(r"(^|/)(__MACOSX/|\._|\.DS_Store$|Thumbs\.db$|desktop\.ini$)")
_CAPTURES = re.compile(r"(?i)archive/|.*\.wacz\Z")
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError),
    *(NotImplementedError, OSError, OverflowError, ValueError),
)


class _Guarded:
    """Stops zipfile, which reads the list of members in one piece, from loading a huge one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.listing = True

    def read(self, size: int = -1) -> bytes:
        if self.listing and size > _MAX_DIRECTORY_BYTES:
            raise too_many_members()
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


@contextmanager
def opened_zip(
    file: IO[bytes] | None, chunks: Iterator[bytes], allowance: Allowance
) -> Iterator[zipfile.ZipFile]:
    """Open the seekable `file`, or else a temporary copy of the chunks."""
    with ExitStack() as stack:
        guarded = _Guarded(stack.enter_context(seekable_copy(file, chunks)))
        try:
            archive = stack.enter_context(zipfile.ZipFile(cast(IO[bytes], guarded)))
        except _DAMAGE:
            raise InputError(gettext_noop("the zip or XLSX file is cut short or damaged")) from None
        guarded.listing = False
        _check(archive, allowance)
        yield archive


def is_workbook(archive: zipfile.ZipFile) -> bool:
    """Raises NoRecords for the other office documents, which are zip files too."""
    names = set(archive.namelist())
    office = "[Content_Types].xml" in names
    if office and any(re.fullmatch(r"xl/[^/]+\.xml", name) for name in names):
        return True
    if office or {"mimetype", "content.xml"} <= names or "Index/Document.iwa" in names:
        raise NoRecords(
            gettext_noop("this kind of document cannot be read: save it as XLSX, CSV or text")
        )
    return False


def is_litter(path: str) -> bool:
    """Say whether a file manager left this file, and no person."""
    return bool(_LITTER.search(path))


def members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """Return the files that a person put in, in order, under names that differ."""
    found: dict[str, zipfile.ZipInfo] = {}
    for member in archive.infolist():
        if not member.filename.endswith("/") and not is_litter(member.filename):
            found[unused_name(_name_of(member) or "unnamed", found)] = member
    captures = [name for name in found if _CAPTURES.match(name)]
    # The rest of a WACZ file only describes its captures.
    return (
        {name: found[name] for name in captures}
        if captures and "datapackage.json" in found
        else found
    )


def member_chunks(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, allowance: Allowance
) -> Iterator[bytes]:
    try:
        with archive.open(member) as file:
            while chunk := file.read(CHUNK_BYTES):
                allowance.spend(len(chunk))
                yield chunk
    except _DAMAGE:
        raise InputError(gettext_noop("the zip or XLSX file is cut short or damaged")) from None


def _check(archive: zipfile.ZipFile, allowance: Allowance) -> None:
    listed = archive.infolist()
    allowance.admit(len(listed))
    allowance.expect(sum(member.file_size for member in listed))
    # A damaged length in the list of members makes zipfile take the later ones for a comment.
    if any(b"PK\x01\x02" in member.comment + member.extra for member in listed):
        raise InputError(gettext_noop("the zip or XLSX file is cut short or damaged"))
    for member in listed:
        if member.flag_bits & 1:
            raise InputError(gettext_noop("the zip file needs a password: unpack it first"))
        # zipfile inflates the other methods without any bound on memory.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(
                gettext_noop("the zip file uses a method other than Deflate: unpack it first")
            )


def _name_of(member: zipfile.ZipInfo) -> str:
    """Windows writes names in its own code page, and macOS in UTF-8 without saying so."""
    if not member.flag_bits & 0x800:
        for encoding in ("utf-8", "gb2312"):
            with suppress(UnicodeError):
                return member.filename.encode("cp437").decode(encoding)
    return member.filename
