"""The one error of the Python interface."""

from collections.abc import Iterator
from contextlib import contextmanager

from dedupsite.readers import InputError
from filters.messages import worded
from filters.temporary import TemporaryFolderError


class Error(ValueError):
    """An input or an option cannot be used. The message names it, and the cause."""


def with_keywords(message: object) -> str:
    """Word a message with `format=` where a command says `--format`."""
    return worded(str(message), option="{}=")


@contextmanager
def blaming(name: str, *kinds: type[Exception]) -> Iterator[None]:
    """Turn InputError and `kinds` into an Error about this input or option."""
    caught: tuple[type[Exception], ...] = (InputError, *kinds)
    try:
        yield
    except (Error, TemporaryFolderError):
        raise
    except caught as error:
        cause = with_keywords(getattr(error, "strerror", None) or error)
        raise Error(f"{name}: {cause}") from error
