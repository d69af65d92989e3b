"""An exact filter in a MySQL or MariaDB table of its own.

Every writer first locks the filter's row in `dedupsite_filters`. Without that, two could both find
an item missing, and inserts of overlapping batches would deadlock.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

import MySQLdb

from filters.mysql_connections import connect
from filters.seen.base import keep_forever
from filters.seen.errors import FilterError
from filters.seen.exact import ExactFilter, answers_for, digest_parameters, with_digest_size
from filters.seen.parameters import Parameters, agreed, recorded
from filters.server_options import mysql_options
from filters.urls.fingerprints import fingerprint

KIND = "MySQL table"
_INDEX = "dedupsite_filters"
_NO_SUCH_TABLE = 1146
_CONNECTION_LOST = (2006, 2013, 4031)
_URL_OPTIONS = ("unix_socket", "ssl_mode", "ssl")

T = TypeVar("T")


def table_of(name: str) -> str:
    """The digest tells apart names that differ in case, or in what an identifier cannot hold."""
    plain = re.sub("[^a-z0-9]", "_", name.lower())[:30]
    return f"dedupsite_filter_{plain}_{fingerprint(name).hex()[:12]}"


class MySQLFilter(ExactFilter):
    _batch = 5000  # Much longer IN lists stop using the index.
    _faults = (MySQLdb.Error,)

    def __init__(self, url: str, name: str, given: Parameters) -> None:
        super().__init__()
        self._where = f"the filter {name!r} in MySQL"
        self._options, self._table = _connection_options(url), table_of(name)
        self._own = f"WHERE table_name = '{self._table}'"
        self._connection: Any = None
        self._call(self._open, with_digest_size(given))

    def _open(self, given: Parameters) -> None:
        usual = digest_parameters(given)
        try:
            rows = self._transaction(
                lambda: self._run(f"SELECT parameters FROM {_INDEX} {self._own}")
            )
        except MySQLdb.ProgrammingError as error:
            if error.args[0] != _NO_SUCH_TABLE:
                raise
            rows = ()
        rows = rows or self._transaction(lambda: self._create(usual))
        self._record = rows[0][0]
        self._use_digest(agreed(self._where, self._record, KIND, given, usual))
        self._transaction(lambda: self._run(f"SELECT 1 FROM {self._table} LIMIT 1"))

    def _create(self, usual: Parameters) -> Any:
        self._run(
            f"CREATE TABLE IF NOT EXISTS {_INDEX} (table_name VARCHAR(64) CHARACTER SET ascii "
            "PRIMARY KEY, parameters TEXT NOT NULL, items BIGINT NOT NULL) ENGINE=InnoDB"
        )
        # The table comes first, so a filter that has a row always has one. It suits any digest.
        self._run(
            f"CREATE TABLE IF NOT EXISTS {self._table} "
            "(digest VARBINARY(64) PRIMARY KEY) ENGINE=InnoDB"
        )
        self._run(
            f"INSERT INTO {_INDEX} SELECT '{self._table}', %s, 0 FROM DUAL "
            f"WHERE NOT EXISTS (SELECT 1 FROM {self._table}) ON DUPLICATE KEY UPDATE items = items",
            [recorded(KIND, usual)],
        )
        if rows := self._run(f"SELECT parameters FROM {_INDEX} {self._own}"):
            return rows
        raise FilterError(f"{self._where} is damaged: it has items, but no row in {_INDEX}")

    def _add(self, items: list[bytes]) -> list[bool]:
        digests = self._digests(items)
        distinct = set(digests)

        def add() -> list[bool]:
            self._take_turn()
            known = self._known(distinct)
            if new := sorted(distinct - known):
                values = "'),(x'".join(map(bytes.hex, new))
                self._run(f"INSERT INTO {self._table} VALUES (x'{values}')")
                self._run(f"UPDATE {_INDEX} SET items = items + {len(new):d} {self._own}")
            return answers_for(digests, known)

        return self._transaction(add)

    def _has_many(self, items: list[bytes]) -> list[bool]:
        digests = self._digests(items)
        known = self._transaction(lambda: self._known(set(digests)))
        return [digest in known for digest in digests]

    def _count(self) -> int:
        return self._transaction(lambda: self._take_turn(""))

    def _discard(self, item: bytes) -> None:
        def discard() -> None:
            self._take_turn()
            for digest in self._known(set(self._digests([item]))):
                self._run(f"DELETE FROM {self._table} WHERE digest = x'{digest.hex()}'")
                self._run(f"UPDATE {_INDEX} SET items = items - 1 {self._own}")

        self._transaction(discard)

    def _clear(self) -> None:
        def clear() -> None:
            # TRUNCATE would be faster, but it commits, and so would let go of the lock.
            self._take_turn()
            self._run(f"DELETE FROM {self._table}")
            self._run(f"UPDATE {_INDEX} SET items = 0 {self._own}")

        self._transaction(clear)

    def _close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(MySQLdb.Error):
                connection.close()

    def _in_child(self) -> None:
        keep_forever(self._connection)
        self._connection = None

    def _take_turn(self, lock: str = "FOR UPDATE") -> int:
        """Return the number of items."""
        rows = self._run(f"SELECT parameters, items FROM {_INDEX} {self._own} {lock}")
        if not rows or rows[0][0] != self._record:
            raise FilterError(f"{self._where} has been deleted or replaced")
        return int(rows[0][1])

    def _known(self, digests: set[bytes]) -> set[bytes]:
        listed = "',x'".join(map(bytes.hex, digests))
        rows = self._run(
            f"SELECT digest FROM {self._table} FORCE INDEX (PRIMARY) WHERE digest IN (x'{listed}')"
        )
        return {digest for (digest,) in rows}

    def _run(self, statement: str, values: list[str] | None = None) -> Any:
        with self._connection.cursor() as cursor:
            cursor.execute(statement, values)
            return cursor.fetchall()

    def _transaction(self, work: Callable[[], T]) -> T:
        """Start again if the connection turns out to have been dropped, but never after COMMIT.

        A commit whose reply was lost may have gone through, and a second try would then call its
        new items seen.
        """
        again, committing = self._connection is not None, False
        try:
            if self._connection is None:
                self._connection = connect(self._options)
            result = work()
            committing = True
            self._connection.commit()
        except BaseException as error:
            self._close()  # Which rolls back.
            lost = isinstance(error, MySQLdb.OperationalError) and error.args[0] in _CONNECTION_LOST
            if lost and again and not committing:
                return self._transaction(work)
            raise
        return result


def _connection_options(url: str) -> dict[str, Any]:
    parts = urlsplit(url)
    query = mysql_options(given := dict(parse_qsl(parts.query)))
    if unknown := query.keys() - set(_URL_OPTIONS) or given.keys() & {"ssl"}:
        raise ValueError(f"the URL has an unknown option: {min(unknown)!r}")
    if not (database := unquote(parts.path.strip("/"))):
        raise ValueError("the URL names no database, as in mysql://user:password@host/crawl")
    return query | {
        "host": parts.hostname or "localhost",
        "port": parts.port or 3306,
        "user": unquote(parts.username or ""),
        "password": unquote(parts.password or ""),
        "database": database,
        "connect_timeout": 10,
        # Under REPEATABLE READ, a writer would not see what the lock's last holder wrote.
        "init_command": "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
    }
