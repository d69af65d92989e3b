"""The data folder, and the secret key kept in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    """Return the data folder, creating it, readable by its owner alone, if need be."""
    folder = Path(os.environ.get("DEDUPSITE_HOME") or user_data_path("dedupsite"))
    folder = folder.expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    """Return the folder's secret key. Processes that start together get the same one."""
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            with suppress(FileExistsError):  # Another process was first.
                os.link(draft.name, path)
    return path.read_text().strip()
