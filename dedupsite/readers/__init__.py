"""Files in, records out, as a stream. The site and the command line share these readers."""

from collections.abc import Callable, Iterator
from dataclasses import astuple
from typing import IO, TYPE_CHECKING, Any

from dedupsite.readers.batch import AmbiguousInput, Batch, Detail, Document, InputError
from dedupsite.readers.detect.encoding import codec_named
from dedupsite.readers.files import read_file, read_files
from dedupsite.readers.formats import FORMATS
from dedupsite.readers.limits import Allowance
from dedupsite.readers.options import Reading, ReadOptions
from dedupsite.readers.parts import Part
from dedupsite.readers.storable import one_line
from filters import InvalidURL, canonical_url
from filters.messages import Message, gettext_noop

if TYPE_CHECKING:
    from dedupsite.readers.formats.warc_runs import Helpers

__all__ = [
    "AmbiguousInput",
    "Batch",
    "Detail",
    "Document",
    "InputError",
    "ReadOptions",
    "Reading",
    "check_options",
    "read_batches",
    "read_folder",
]


def read_batches(
    file: IO[bytes],
    options: ReadOptions | None = None,
    reading: Reading | None = None,
    *,
    name: str = "",
    helpers: "Helpers | None" = None,
    **wanted: bool,
) -> Iterator[Batch]:
    """Yield the file's records in order, in batches that are never empty.

    Raises InputError if the file as a whole is unusable, which may show only near its end, and
    AmbiguousInput if an option could help. The file is left open.

    `name` is the id of a file that is read as one document. `wanted` sets `texts`, `responses`,
    `link_lists` and `sources` of `Part`. Without `texts`, a record that has a URL may lack its
    document; every key and rejection stays the same. `helpers` change nothing but the speed.
    """
    return read_file(file, _whole(options, reading, helpers, wanted), name)


def read_folder(
    path: str,
    options: ReadOptions | None = None,
    reading: Reading | None = None,
    *,
    helpers: "Helpers | None" = None,
    on_read: Callable[[int], None] = lambda size: None,
    **wanted: bool,
) -> Iterator[Batch]:
    """As `read_batches` for a zip file of the folder's files, sorted by name.

    `on_read` is told the size of each piece that is read.
    """
    from dedupsite.readers.containers.folders import folder_files, path_chunks

    files = ((name, path_chunks(inner, on_read)) for name, inner in folder_files(path))
    whole = _whole(options, reading, helpers, wanted)
    return read_files(files, whole, gettext_noop("file in the folder"))


def _whole(
    options: ReadOptions | None,
    reading: Reading | None,
    helpers: "Helpers | None",
    wanted: dict[str, Any],
) -> Part:
    # A form's empty field means the same as no option.
    options = ReadOptions(*(value or None for value in astuple(options or ReadOptions())))
    check_options(options)
    return Part(options, reading or Reading(), Allowance(), helpers=helpers, **wanted)


def check_options(options: ReadOptions) -> None:
    """Raise InputError for an option that no file could satisfy."""
    if options.format and options.format not in FORMATS:
        raise InputError(
            Message(
                "unknown format '{name}' ({--format}): choose from {choices}",
                name=one_line(options.format, 40),
                choices=", ".join(FORMATS),
            )
        )
    if options.format == "documents" and options.column:
        raise AmbiguousInput(Message("documents have no column to choose: leave out {--column}"))
    if options.encoding:
        codec_named(options.encoding)
    if options.base:
        try:
            canonical_url(options.base)
        except (InvalidURL, UnicodeError):
            raise InputError(
                Message("{--base} must be an absolute URL, such as https://example.com/")
            ) from None
