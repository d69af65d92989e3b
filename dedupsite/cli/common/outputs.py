"""A command's results, and the file that an option names. Each is whole, or the command fails."""

import errno
import json
import os
import select
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.overlaps import check_apart, descriptor_named
from dedupsite.cli.common.terminal import say
from dedupsite.printable import printable_json, printable_urls
from filters.batches import batched, batched_by_weight

if TYPE_CHECKING:
    from dedupsite.dedup.spools import Spool
    from dedupsite.writers import Destination
    from dedupsite.writers.beside import FilesBeside

_URLS_A_WRITE = 10_000
_CHARACTERS_A_WRITE = 64 * 1024


class Target(NamedTuple):
    """Where a command's results go: to a path or else standard output, and in which format."""

    path: str | None
    format: str


STANDARD_OUTPUT = Target(None, "text")


class Output:
    """Writes at once, since a pipe's reader may be waiting, and in UTF-8 whatever the locale.

    When its reader leaves, it is `cut`. BrokenPipeError is raised only if no other output is still
    being read, so that one closed pipe does not cut the rest short.
    """

    def __init__(self, name: str, descriptor: int, others_read: Callable[[], bool]) -> None:
        self.name, self.cut = name, False
        self.abandoned = False  # Set it to leave a named file as it was.
        self._descriptor, self._others_read = descriptor, others_read

    def fileno(self) -> int:
        return self._descriptor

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


class Results(Output):
    """A command's list, in the format that was asked for."""

    format = "text"
    follows_input = False  # No format was asked for, so it is the input's.
    file_name = ""  # If it goes to a file that takes this name only at the end.
    write_beside: Callable[[str, Iterable[bytes]], None] | None = None
    _waiting: "Spool | None" = None

    @property
    def is_immediate(self) -> bool:
        """Say whether URLs have been delivered once `write_urls` returns."""
        return self.format in ("text", "jsonl") and not self.file_name

    def write_urls(self, urls: Iterable[str]) -> None:
        """It can be called many times. A table is written when the output ends."""
        if self.format == "text":
            super().write_urls(urls)
        elif self.format == "jsonl":
            self.write_rows("urls", {}, ({"url": url} for url in urls if url))
        else:
            assert self._waiting is not None
            for some in batched(filter(None, urls), _URLS_A_WRITE):
                self._waiting.append(json.dumps(some).encode())

    @contextmanager
    def collecting_urls(self) -> Iterator[None]:
        """Every call of `write_urls` belongs inside this block."""
        if self.format in ("text", "jsonl"):
            yield
            return
        from dedupsite.dedup.spools import Spool

        with Spool() as spool:
            self._waiting = spool
            yield
            urls = (url for n in range(len(spool)) for url in json.loads(spool.read(n)))
            self.write_rows("urls", {"url": str}, ({"url": url} for url in urls))

    def write_rows(
        self, what: str, columns: Mapping[str, Any], rows: Iterable[dict[str, Any]], **more: Any
    ) -> None:
        """Write the whole list. The arguments are those of `writers.Rows`."""
        from dedupsite.cli.common.formats import plain_failure
        from dedupsite.writers import Rows, pieces_of

        table = Rows(what, columns, rows, **more)
        with plain_failure(), self.receiving(table.destination):
            for piece in pieces_of(table, self.format):
                self.write(piece)

    def write_json_rows(
        self,
        what: str,
        columns: Mapping[str, Any],
        lines: Iterable[str],
        rows_of: Callable[[Iterator[dict[str, Any]]], Iterable[dict[str, Any]]] = iter,
    ) -> None:
        """Write lines of JSON as they are, or else the rows that `rows_of` makes of them."""
        if self.format == "jsonl":
            self.write_json(lines)
        else:
            self.write_rows(what, columns, rows_of(map(json.loads, lines)))

    @contextmanager
    def receiving(self, destination: "Destination") -> Iterator[None]:
        """For a block in which a writer runs. What that has to say is said after it."""
        from dedupsite.cli.common.formats import refusing_more_files

        destination.write_beside = self.write_beside or refusing_more_files(self.name)
        destination.name = self.file_name or destination.name
        yield
        for line in destination.summary:
            say(line)


@contextmanager
def outputs(
    inputs: Sequence[str] = (),
    path: str | None = None,
    option: str = "--report",
    also_used: Mapping[str, str | Path | None] = {},
    target: Target = STANDARD_OUTPUT,
) -> Iterator[tuple[Results, Output | None]]:
    """Give the output for the results, and the output at `path` if there is one.

    No output may be one of the `inputs`, a file that is `also_used`, or the other output. A file is
    replaced only if the block ends well. Raises BrokenPipeError at the end if a reader has left.
    """
    check_apart(inputs, path, option, also_used)
    named: Output | None = None

    def check(results_path: str, label: str) -> None:
        check_apart(inputs, results_path, label, {**also_used, option: path})

    with (
        _results(target, check, lambda: bool(named and not named.cut)) as out,
        nullcontext()
        if path is None
        else _opened(path, lambda: not (named and named.abandoned)) as descriptor,
    ):
        if descriptor is not None:
            named = Output(f"{option} {path}", descriptor, lambda: not out.cut)
        yield out, named
    if named and named.cut:
        say(f"dedupsite: {named.name} is not whole, since its reader stopped early")
    if out.cut or (named and named.cut):
        raise BrokenPipeError


@contextmanager
def _results(
    target: Target, check: Callable[[str, str], None], others_read: Callable[[], bool]
) -> Iterator[Results]:
    if (path := target.path) is None:
        out = Results("standard output", sys.stdout.fileno(), others_read)
        out.format = target.format
        yield out
        return
    from dedupsite.cli.common.formats import check_not_a_terminal
    from dedupsite.writers.beside import FilesBeside

    def write_beside(name: str, pieces: Iterable[bytes]) -> None:
        check(own := os.path.join(os.path.dirname(path), name), f"the sitemap {name}")
        with _named(own):
            beside.write(name, pieces)

    if descriptor_named(path) != sys.stdout.fileno():
        check(path, "-o")
    beside, is_draft = FilesBeside(Path(path)), _is_replaced(path)
    with ExitStack() as stack:
        stack.callback(beside.discard)
        descriptor = stack.enter_context(_opened(path, lambda: True, beside))
        check_not_a_terminal(target.format, descriptor)
        out = Results(f"-o {path}", descriptor, others_read)
        out.format = target.format
        if is_draft:
            out.file_name, out.write_beside = os.path.basename(path), write_beside
        yield out


def print_json(line: str) -> None:
    """For a command whose whole output is this line."""
    with outputs() as (out, _):
        out.write_json([line + "\n"])


@contextmanager
def _opened(
    path: str, wanted: Callable[[], bool], beside: "FilesBeside | None" = None
) -> Iterator[int]:
    if (inherited := descriptor_named(path)) is not None:
        # Opening it again would start at the top of a file that the shell is appending to.
        yield inherited
    elif not _is_replaced(path):
        with open(path, "wb", buffering=0) as pipe:
            yield pipe.fileno()
    else:
        with _replacing(path, wanted, beside) as descriptor:
            yield descriptor


def _is_replaced(path: str) -> bool:
    """A pipe, a device and an open descriptor are written to as they are."""
    return descriptor_named(path) is None and (os.path.isfile(path) or not os.path.exists(path))


@contextmanager
def _replacing(
    path: str, wanted: Callable[[], bool], beside: "FilesBeside | None"
) -> Iterator[int]:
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
                    with beside.in_place() if beside else nullcontext():
                        draft.replace(target)
                _sync_folder(target.parent)
    finally:
        with suppress(OSError):
            draft.unlink()


def _sync_folder(folder: Path) -> None:
    """A power cut must not bring the earlier file back, once its URLs count as seen."""
    with suppress(OSError):  # Not every folder can be opened or synced.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _named(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandFailed(f"{path} cannot be written: {error.strerror}") from None
