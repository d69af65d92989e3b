"""Refuses an output that is also an input or another output, before any work is done."""

import os
import re
import stat
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import is_folder, name_of

_STANDARD = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_NUMBERED = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,9})")
_STDOUT = "standard output"

Identity = tuple[int, int] | str


def descriptor_named(path: str) -> int | None:
    """Return the number of the open file that a name such as /dev/stderr stands for."""
    numbered = _NUMBERED.fullmatch(os.path.abspath(path))
    return int(numbered[1]) if numbered else _STANDARD.get(os.path.abspath(path))


def check_apart(
    inputs: Sequence[str], path: str | None, option: str, also_used: Mapping[str, str | Path | None]
) -> None:
    """It also fails on a missing input, so that a mistyped last name leaves no half result."""
    if path == "-":
        raise CommandFailed(f"{option} needs a file: standard output carries the results")
    used = {label: Path(file) for label, file in also_used.items() if file}
    taken = {_identity(file): label for label, file in used.items()}
    for name in inputs:
        source = 0 if name == "-" else name
        os.stat(source)
        taken[_identity(source)] = f"the input {name_of(name)}"
    folders = {name_of(name): Path(name) for name in inputs if is_folder(name)}
    taken.pop(None, None)

    if (stdout := _identity(sys.stdout.fileno())) in taken:
        raise CommandFailed(f"{_STDOUT} would overwrite {taken[stdout]}")
    for name, folder in folders.items():
        if _holds_stdout(folder):
            raise CommandFailed(f"{_STDOUT} would be read as part of the folder {name}")
    if path is None:
        return
    inherited, real = descriptor_named(path), Path(os.path.realpath(path))
    if inherited is not None:
        os.stat(path)
    # Two outputs can share a pipe, since they write whole lines.
    if inherited != sys.stderr.fileno() and os.path.isfile(path):
        taken |= {_identity(sys.stderr.fileno()): "standard error", stdout: _STDOUT}
    if (own := _identity(path if inherited is None else inherited)) and own in taken:
        raise CommandFailed(f"{option} would overwrite {taken[own]}")
    for name, folder in folders.items():
        if folder.resolve() in real.parents:
            raise CommandFailed(f"{option} would be read as part of the folder {name}")
    for label, file in used.items():
        if Path(os.path.realpath(file)) in real.parents:
            raise CommandFailed(f"{option} would lie in the folder of {label}")


def _identity(file: str | Path | int) -> Identity | None:
    """A terminal, a socket and /dev/null have none: they can be read and written at once."""
    try:
        status = os.stat(file)
    except FileNotFoundError:
        return None if isinstance(file, int) else os.path.realpath(file)
    shared = stat.S_ISCHR(status.st_mode) or stat.S_ISSOCK(status.st_mode)
    return None if shared else (status.st_dev, status.st_ino)


def _holds_stdout(folder: Path) -> bool:
    from dedupsite.readers.containers.folders import folder_files

    stdout = os.fstat(sys.stdout.fileno())
    return stat.S_ISREG(stdout.st_mode) and any(
        os.path.samestat(os.stat(file), stdout) for _, file in folder_files(str(folder))
    )
