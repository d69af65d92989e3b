"""The files under a folder, in an order that is the same on every system."""

import os
from collections.abc import Callable, Iterator

from dedupsite.readers.containers.chunks import file_chunks
from dedupsite.readers.containers.zip import is_litter
from dedupsite.readers.storable import storable_text


def folder_files(folder: str) -> Iterator[tuple[str, str]]:
    """Yield each file's name within the folder and its path, sorted by name at each level.

    Hidden files, links to folders, and what is no regular file, such as a pipe, are left out.
    """
    waiting = _entries(folder, "")
    while waiting:
        name, entry = waiting.pop()
        if entry.is_dir(follow_symlinks=False):
            waiting += _entries(entry.path, name + "/")
        elif entry.is_file() and not is_litter(name):
            yield storable_text(name), entry.path


def path_chunks(path: str, on_read: Callable[[int], None] = lambda size: None) -> Iterator[bytes]:
    with open(path, "rb") as file:
        for chunk in file_chunks(file):
            on_read(len(chunk))
            yield chunk


def _entries(path: str, prefix: str) -> list[tuple[str, os.DirEntry[str]]]:
    """Return them last first."""
    with os.scandir(path) as entries:
        found = [(prefix + entry.name, entry) for entry in entries if entry.name[0] != "."]
    return sorted(found, key=lambda pair: pair[0], reverse=True)
