"""The further files of a list, which appear together with its main file or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dedupsite.writers.tables import ExportFailed
from filters.messages import Message


class FilesBeside:
    """Call `write` for each, replace the main file inside `in_place`, and `discard` in any case."""

    def __init__(self, main: Path) -> None:
        self._folder = main.parent
        self._drafts: dict[Path, Path] = {}

    def write(self, name: str, pieces: Iterable[bytes]) -> None:
        target = Path(os.path.realpath(self._folder / name))
        if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
            raise ExportFailed(Message("{name} cannot be replaced", name=name))
        self._drafts[target] = target.with_name(f".dedupsite-{os.urandom(8).hex()}.part")
        with self._drafts[target].open("xb") as file:
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # There may be no earlier file.
            shutil.copymode(target, self._drafts[target])

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """If a step or the block fails, the earlier files come back."""
        begun: list[Path] = []
        try:
            for target, draft in self._drafts.items():
                if target.exists():
                    _keep(target, draft.with_suffix(".old"))
                begun.append(target)
                draft.replace(target)
            yield
        except BaseException:
            for target in begun:
                with suppress(OSError):
                    earlier = self._drafts[target].with_suffix(".old")
                    if earlier.exists():
                        earlier.replace(target)
                    else:
                        target.unlink()
            raise

    def discard(self) -> None:
        for draft in self._drafts.values():
            for file in (draft, draft.with_suffix(".old")):
                with suppress(OSError):
                    file.unlink()


def _keep(file: Path, copy: Path) -> None:
    try:
        os.link(file, copy)
    except OSError:  # Not every file system has links.
        shutil.copy2(file, copy)
