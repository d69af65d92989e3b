"""A disk that can be filled: a tmpfs in a mount namespace, which ends with the drill."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drill import DrillFailed

_UNSHARE = ["unshare", "--map-root-user", "--mount"]
_INSIDE = "DEDUPSITE_DRILL_NAMESPACE"
_ROOM = "8g"


def enter_namespace() -> None:
    """Start this program again where it may mount a disk, unless it is there already."""
    if os.environ.get(_INSIDE):
        return
    if not shutil.which("unshare") or subprocess.run([*_UNSHARE, "true"]).returncode:
        raise DrillFailed(
            "filling a disk needs Linux's user namespaces; `--skip disk` leaves that fault out"
        )
    os.environ[_INSIDE] = "1"
    os.execvp("unshare", [*_UNSHARE, sys.executable, *sys.orig_argv[1:]])


@contextmanager
def mounted(folder: Path) -> Iterator[None]:
    _mount("-t", "tmpfs", "-o", f"size={_ROOM}", "drill", folder)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(folder: Path) -> Iterator[None]:
    """Take all free space. Shrinking the disk first spares the memory that this would use."""
    ballast = folder / "ballast"
    _mount("-o", f"remount,size={shutil.disk_usage(folder).used + 2**26}", folder)
    try:
        with ballast.open("wb", buffering=0) as file:
            while shutil.disk_usage(folder).free:
                try:
                    file.write(bytes(2**20))
                except OSError:
                    break
        yield
    finally:
        _mount("-o", f"remount,size={_ROOM}", folder)
        ballast.unlink()


def _mount(*arguments: str | Path) -> None:
    subprocess.run(["mount", *arguments], check=True)
