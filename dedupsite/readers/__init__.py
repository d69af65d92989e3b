"""Files in, records out, as a stream. The site and the command line share these readers."""

from collections.abc import Iterator
from dataclasses import astuple
from typing import IO

from dedupsite.readers.batch import AmbiguousInput, Batch, Detail, Document, InputError
from dedupsite.readers.decoding import codec_named
from dedupsite.readers.files import read_file
from dedupsite.readers.limits import Allowance
from dedupsite.readers.options import FORMATS, Reading, ReadOptions
from dedupsite.readers.parts import Part
from dedupsite.readers.storable import one_line
from filters import InvalidURL, canonical_url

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
]


def read_batches(
    file: IO[bytes], options: ReadOptions | None = None, reading: Reading | None = None
) -> Iterator[Batch]:
    """Yield the file's records in order, in batches that are never empty.

    Raises InputError if the file as a whole is unusable, which may show only near its end, and
    AmbiguousInput if an option could help. The file is left open.
    """
    # A form's empty field means the same as no option.
    options = ReadOptions(*(value or None for value in astuple(options or ReadOptions())))
    check_options(options)
    return read_file(file, Part(options, reading or Reading(), Allowance()))


def check_options(options: ReadOptions) -> None:
    """Raise InputError for an option that no file could satisfy."""
    if options.format and options.format not in FORMATS:
        raise InputError(
            f"unknown format '{one_line(options.format, 40)}' (--format): "
            f"choose from {', '.join(FORMATS)}"
        )
    if options.encoding:
        codec_named(options.encoding)
    if options.base:
        try:
            canonical_url(options.base)
        except (InvalidURL, UnicodeError):
            raise InputError(
                "--base must be an absolute URL, such as https://example.com/"
            ) from None
