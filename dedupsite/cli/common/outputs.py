"""Standard output, and the file that an option names. Each is whole, or the command fails."""

import errno
import os
import select
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.overlaps import check_apart, descriptor_named
from dedupsite.cli.common.terminal import say
from dedupsite.printable import printable_json, printable_urls
from filters.batches import batched, batched_by_weight

_URLS_A_WRITE = 10_000
_CHARACTERS_A_WRITE = 64 * 1024


class Output:
    """Writes at once, since a pipe's reader may be waiting, and in UTF-8 whatever the locale.

    When its reader leaves, it is `cut`. BrokenPipeError is raised only if no other output is still
    being read, so that one closed pipe does not cut the rest short.
    """

    def __init__(self, name: str, descriptor: int, others_read: Callable[[], bool]) -> None:
        self.name, self.cut = name, False
        self.abandoned = False  # Set it to leave a named file as it was.
        self._descriptor, self._others_read = descriptor, others_read

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest and not self.cut:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:
                select.select([], [self._descriptor], [])
            except BrokenPipeError:
                self.cut = True
            except OSError as error:
                raise CommandFailed(f"{self.name} cannot be written: {error.strerror}") from None
        if self.cut and not self._others_read():
            raise BrokenPipeError

    def sync(self) -> None:
        """Wait until a file is on the disk, so that a power cut cannot undo what was printed."""
        try:
            if stat.S_ISREG(os.fstat(self._descriptor).st_mode):
                os.fsync(self._descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise CommandFailed(f"{self.name} cannot be written: {error.strerror}") from None

    def write_urls(self, urls: Iterable[str]) -> None:
        """A line for each, but none for the empty URL of a document."""
        for some in batched(filter(None, urls), _URLS_A_WRITE):
            self.write(printable_urls("\n".join(some) + "\n").encode())

    def write_json(self, lines: Iterable[str]) -> None:
        """Each line comes with its end."""
        for some in batched_by_weight(lines, len, _CHARACTERS_A_WRITE):
            self.write(printable_json("".join(some)).encode())


@contextmanager
def outputs(
    inputs: Sequence[str] = (),
    path: str | None = None,
    option: str = "--report",
    also_used: Mapping[str, str | Path | None] = {},
) -> Iterator[tuple[Output, Output | None]]:
    """Give standard output, and the output at `path` if there is one.

    No output may be one of the `inputs`, a file that is `also_used`, or the other output. A file at
    `path` is replaced only if the block ends well. Raises BrokenPipeError at the end if a reader
    has left.
    """
    check_apart(inputs, path, option, also_used)
    named: Output | None = None
    with (
        nullcontext()
        if path is None
        else _opened(path, lambda: not (named and named.abandoned)) as descriptor
    ):
        out = Output("standard output", sys.stdout.fileno(), lambda: bool(named and not named.cut))
        if descriptor is not None:
            named = Output(f"{option} {path}", descriptor, lambda: not out.cut)
        yield out, named
    if named and named.cut:
        say(f"dedupsite: {named.name} is not whole, since its reader stopped early")
    if out.cut or (named and named.cut):
        raise BrokenPipeError


def print_json(line: str) -> None:
    """For a command whose whole output is this line."""
    with outputs() as (out, _):
        out.write_json([line + "\n"])


@contextmanager
def _opened(path: str, wanted: Callable[[], bool]) -> Iterator[int]:
    if (inherited := descriptor_named(path)) is not None:
        # Opening it again would start at the top of a file that the shell is appending to.
        yield inherited
    elif os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb", buffering=0) as pipe:
            yield pipe.fileno()
    else:
        with _replacing(path, wanted) as descriptor:
            yield descriptor


@contextmanager
def _replacing(path: str, wanted: Callable[[], bool]) -> Iterator[int]:
    """Write beside the file, and take its place in one step."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".dedupsite-{os.urandom(8).hex()}.part")
    try:
        with _named(path):
            if target.exists() and not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            file = draft.open("xb", buffering=0)
        with file:
            with suppress(OSError):  # There may be no earlier file, or it may be somebody else's.
                earlier = target.stat()
                draft.chmod(stat.S_IMODE(earlier.st_mode))
                os.chown(draft, earlier.st_uid, earlier.st_gid)
            yield file.fileno()
            if wanted():
                with _named(path):
                    os.fsync(file.fileno())
                    draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _named(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandFailed(f"{path} cannot be written: {error.strerror}") from None
