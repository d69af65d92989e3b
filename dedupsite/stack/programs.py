"""Finds installed programs, and says how to get a missing one."""

import os
import shutil
import sys

# Debian keeps servers in sbin, which is not on an ordinary user's PATH.
_ALSO = ("/usr/local/sbin", "/usr/sbin")


class StackError(Exception):
    """A process cannot start or go on. The message names the cause."""


def find_program(*names: str) -> str | None:
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), *_ALSO])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def require_program(names: tuple[str, ...], debian: str, homebrew: str) -> str:
    if found := find_program(*names):
        return found
    line = (
        f"brew install {homebrew}" if sys.platform == "darwin" else f"sudo apt-get install {debian}"
    )
    raise StackError(f"{' or '.join(names)} is not installed. Install it with: {line}")
