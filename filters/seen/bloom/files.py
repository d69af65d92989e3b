"""A Bloom filter in a memory-mapped file, which the processes of one machine can share.

The header has 4,096 bytes: the magic, the count of items (8 bytes, little-endian), the CRC-32 of
the rest (4 bytes, likewise), and the parameters as JSON, padded with spaces. The bits follow.
"""

import fcntl
import math
import mmap
import os
import secrets
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from filters.seen.bloom.layout import USUAL, Layout, bloom_parameters
from filters.seen.bloom.memory import MemoryBloom, ones_in
from filters.seen.errors import FilterError
from filters.seen.parameters import Parameters, agreed, recorded

KIND = "Bloom file"
_MAGIC = b"dedupsite bloom\n"
_COUNT_AT, _CHECK_AT, _RECORD_AT, _HEADER = 16, 24, 28, 4096
_CLEARING = -1  # As the count, until every bit is 0. If that process dies, the next finishes.
_SAMPLED_BYTES = 2**20


class FileBloom(MemoryBloom):
    _faults = (OSError,)

    def __init__(self, path: Path, given: Parameters) -> None:
        self._where, self._path = f"the Bloom filter {path}", path.absolute()
        super().__init__(given)

    def _open(self, given: Parameters) -> None:
        usual = bloom_parameters(given)
        if not self._path.exists():
            _create(self._path, usual)
        self._file = self._path.open("r+b", buffering=0)
        try:
            self._layout = Layout(agreed(self._where, self._record(), KIND, given, USUAL))
            self._map()
            with self._turn():
                self._map()  # It may have grown while this waited.
                self._check_bits()
        except BaseException:
            self._file.close()
            raise

    def _record(self) -> bytes:
        header = os.pread(self._file.fileno(), _HEADER, 0)
        if not header.startswith(_MAGIC):
            what = "a Bloom filter of dedupsite's" if header else "a Bloom filter: it is empty"
            raise FilterError(f"{self._path} is not {what}")
        if len(header) < _HEADER or header[_CHECK_AT:_RECORD_AT] != _check(header[_RECORD_AT:]):
            raise FilterError(f"{self._where} is damaged: its header is cut short or changed")
        return header[_RECORD_AT:]

    def _check_bits(self) -> None:
        count, first = int(self._items[0]), self._layout.stages(0)[0]
        if not 0 <= count <= 8 * len(self._bits):
            raise FilterError(f"{self._where} is damaged: it is cut short, or its count is wrong")
        # The stage for the next item is added only when that comes.
        if len(self._bits) < (size := self._layout.size(max(0, count - 1))):
            raise FilterError(
                f"{self._where} is damaged: it has {len(self._bits):,} of {size:,} bytes of bits"
            )
        fill = -math.expm1(-first.hashes * min(count, first.limit) / first.bits)
        bits = self._bits[: first.bits // 8]
        for sample in (bits[:_SAMPLED_BYTES], bits[-_SAMPLED_BYTES:]):
            expected = 8 * len(sample) * fill
            if ones_in(sample) < 0.9 * expected - 8 * math.sqrt(expected):
                raise FilterError(f"{self._where} is damaged: too few bits are set for its count")

    def _map(self) -> None:
        whole = np.frombuffer(mmap.mmap(self._file.fileno(), 0), np.uint8)
        self._items, self._bits = whole[_COUNT_AT:_CHECK_AT].view("<i8"), whole[_HEADER:]

    def _extend(self, size: int) -> None:
        if os.fstat(self._file.fileno()).st_size < _HEADER + size:
            _reserve(self._file.fileno(), _HEADER + size)
        self._map()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        fcntl.flock(self._file, fcntl.LOCK_EX)
        try:
            if self._items[0] == _CLEARING:
                self._wipe()
            yield
        finally:
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def _clear(self) -> None:
        with self._turn():
            self._items[0] = _CLEARING
            self._wipe()

    def _wipe(self) -> None:
        self._map()  # Others may have added stages. The file cannot shrink: they have it mapped.
        super()._clear()

    def _close(self) -> None:
        with self._file:
            super()._close()
            os.fsync(self._file.fileno())

    def _in_child(self) -> None:
        # A lock on an inherited descriptor would be the parent's too, and so exclude nobody.
        self._file.close()
        super()._close()

    def _after_fork(self) -> None:
        self._open({})


def _create(path: Path, parameters: Parameters) -> None:
    """The file appears whole or not at all, and of those who race, all use the first."""
    record = recorded(KIND, parameters).encode().ljust(_HEADER - _RECORD_AT)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.new")
    try:
        with draft.open("xb", buffering=0) as file:
            file.write(_MAGIC + bytes(8) + _check(record) + record)
            _reserve(file.fileno(), _HEADER + Layout(parameters).size(0))
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _reserve(descriptor: int, size: int) -> None:
    """With a sparse file, a full disk would kill the process at some later write to the map."""
    space = os.fstatvfs(descriptor)
    if size - os.fstat(descriptor).st_size > space.f_bavail * space.f_frsize:
        raise OSError(0, f"it needs {size:,} bytes, and the disk has no room for them")
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(descriptor, 0, size)
    else:
        os.ftruncate(descriptor, size)


def _check(record: bytes) -> bytes:
    return zlib.crc32(record).to_bytes(4, "little")
