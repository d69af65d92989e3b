"""Output in another format than a command's usual one. A plain run never imports this."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.writers import FORMATS, ExportFailed, check_installed
from dedupsite.writers.formats import format_of_file


def chosen_format(path: str | None, named: str | None, choices: Sequence[str]) -> str:
    """The name wins over the extension. A path with neither gets the first choice."""
    listed = ", ".join(f"{name} (.{FORMATS[name].extension})" for name in choices)
    if not named and (extension := os.path.splitext(path or "")[1]):
        named = format_of_file(path or "")
        if not named:
            raise CommandFailed(
                f"-o {path}: the extension {extension} names no format; "
                f"change it, or give --output-format. The choices are {listed}"
            )
    if named and named not in choices:
        raise CommandFailed(f"this list cannot be written as {named}. The choices are {listed}")
    with plain_failure():
        check_installed(named or choices[0])
    return named or choices[0]


def check_not_a_terminal(format_name: str, descriptor: int) -> None:
    if (own := FORMATS[format_name]).is_binary and os.isatty(descriptor):
        raise CommandFailed(
            f"{own.label} is not text; send it to a file, as in `-o urls.{own.extension}`"
        )


def refusing_more_files(name: str) -> Callable[[str, Iterable[bytes]], None]:
    def refuse(*_: object) -> None:
        raise CommandFailed(
            f"the sitemap needs several files, which {name} cannot take: each has one host and up "
            "to 50,000 URLs. Give `-o sitemap.xml`, or narrow the list, as with --domain"
        )

    return refuse


@contextmanager
def plain_failure() -> Iterator[None]:
    try:
        yield
    except ExportFailed as error:
        raise CommandFailed(str(error)) from None
