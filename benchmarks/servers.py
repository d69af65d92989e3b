"""An empty site for one benchmark."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dedupsite.stack.servers import private_servers


@contextmanager
def scratch_site() -> Iterator[Path]:
    """Give a new data folder, whose private MariaDB and Redis the environment names."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DEDUPSITE_HOME=home, DATABASE_URL="", REDIS_URL="")
        with private_servers(Path(home)):
            yield Path(home)
