"""An empty site for one benchmark, and what its servers hold."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import MySQLdb

from dedupsite.stack import services
from dedupsite.stack.addresses import running_stack
from dedupsite.stack.processes import Group
from dedupsite.stack.servers import private_servers
from filters.seen.mysql import _connection_options

HOST = "127.0.0.1"


@contextmanager
def scratch_site() -> Iterator[Path]:
    """Give a new data folder, whose private MariaDB and Redis the environment names."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DEDUPSITE_HOME=home, DATABASE_URL="", REDIS_URL="")
        with private_servers(Path(home)):
            yield Path(home)


def use_site(home: Path) -> None:
    """Have the environment name this one of several sites."""
    os.environ.update(running_stack(home), DEDUPSITE_HOME=str(home))


def celery_worker(processes: int) -> Group:
    """It is stopped in the middle of a job, so its complaints go to the data folder."""
    worker = services.workers(True, processes)["celery"]
    worker.log = Path(os.environ["DEDUPSITE_HOME"], "celery.log")
    return Group(worker)


def query(statement: str, *values: object) -> list[Any]:
    options = _connection_options(os.environ["DATABASE_URL"])
    with closing(MySQLdb.connect(**options, autocommit=True)) as server:
        cursor = server.cursor()
        cursor.execute(statement, values or None)
        return list(cursor.fetchall())


def stored_bytes(app: str) -> int:
    """Return the size of an app's tables with their indexes, free space in their pages included."""
    tables = [name for (name,) in query("SHOW TABLES LIKE %s", f"{app}\\_%")]
    query(f"ANALYZE TABLE {', '.join(tables)}")
    return sum(row[6] + row[8] for row in query("SHOW TABLE STATUS LIKE %s", f"{app}\\_%"))
