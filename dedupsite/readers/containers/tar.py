"""Tar files, opened within the limits. Nothing is written under a name that they give."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from dedupsite.readers.batch import InputError
from dedupsite.readers.containers.chunks import CHUNK_BYTES, seekable_copy
from dedupsite.readers.containers.zip import is_litter
from dedupsite.readers.limits import MIB
from dedupsite.readers.parts import Part
from dedupsite.readers.storable import storable_text, unused_name
from filters.messages import Message, gettext_noop

_DAMAGED = gettext_noop("the tar file is cut short or damaged")
_DAMAGE = (tarfile.TarError, ValueError, OverflowError, RecursionError)


class _Bounded:
    """tarfile reads a header in one piece, however large that claims to be."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MIB:
            raise InputError(_DAMAGED)
        return self._file.read(size)


@contextmanager
def tar_files(
    file: IO[bytes] | None, chunks: Iterator[bytes], part: Part
) -> Iterator[Iterator[tuple[str, Iterator[bytes]]]]:
    """Give the name and the content of each file, in order."""
    with seekable_copy(file, chunks) as source:
        source.seek(0)
        try:
            archive = tarfile.TarFile(fileobj=cast(IO[bytes], _Bounded(source)), encoding="utf-8")
            members = _members(archive, part)
        except _DAMAGE:
            raise InputError(_DAMAGED) from None
        # tarfile takes a damaged or missing header for the end.
        source.seek(archive.offset)
        if source.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise InputError(_DAMAGED)
        yield ((name, _chunks(archive, member, part)) for name, member in members.items())


def _members(archive: tarfile.TarFile, part: Part) -> dict[str, tarfile.TarInfo]:
    found, size = dict[str, tarfile.TarInfo](), 0
    for member in archive:
        part.allowance.admit(1)
        part.allowance.expect(size := size + member.size)
        name, member.pax_headers = storable_text(member.name.removeprefix("./"))[-4096:], {}
        if member.isreg() and not is_litter(name):
            found[unused_name(name or "unnamed", found)] = member
        elif member.issym() or member.islnk():
            part.warn(Message("passed over links, such as {name}", name=name[-200:]), "link")
    return found


def _chunks(archive: tarfile.TarFile, member: tarfile.TarInfo, part: Part) -> Iterator[bytes]:
    try:
        file = archive.extractfile(member)
        while file and (chunk := file.read(CHUNK_BYTES)):
            part.allowance.spend(len(chunk))
            yield chunk
    except _DAMAGE:
        raise InputError(_DAMAGED) from None
