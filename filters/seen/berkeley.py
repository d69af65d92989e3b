"""An exact filter in Berkeley DB: a folder with the database, its log and its parameters."""

import fcntl
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from berkeleydb import db

from filters.seen.base import keep_forever
from filters.seen.errors import FilterError
from filters.seen.exact import ExactFilter, digest_parameters, with_digest_size
from filters.seen.parameters import Parameters, agreed, recorded

KIND = "Berkeley DB"
_METHODS = {"btree": db.DB_BTREE, "hash": db.DB_HASH}
_DATA, _PARAMETERS, _SIZE = "seen.db", "parameters.json", "size"
_COUNT = b"#"  # No digest is this short.
_CACHE_BYTES = 64 * 2**20
_LOG_KILOBYTES = 64 * 1024  # Recovery after a kill reads about this much at most.

T = TypeVar("T")


class BerkeleyFilter(ExactFilter):
    """Only one process has it open at a time. Each call is one logged transaction."""

    _faults = (db.DBError, OSError)

    def __init__(self, folder: Path, given: Parameters) -> None:
        super().__init__()
        self._where, self._folder = f"the filter {folder}", folder
        self._call(self._open, with_digest_size(given))

    def _open(self, given: Parameters) -> None:
        usual = digest_parameters(given) | {"method": given.get("method", "btree")}
        if usual["method"] not in _METHODS:
            raise ValueError(f"method must be btree or hash, not {usual['method']!r}")
        with ExitStack() as stack:
            self._lock_folder(stack)
            record, fresh = self._folder / _PARAMETERS, not (self._folder / _PARAMETERS).exists()
            parameters = (
                usual if fresh else agreed(self._where, record.read_bytes(), KIND, given, usual)
            )
            self._check_files(fresh)
            self._open_database(stack, _METHODS[parameters["method"]], fresh)
            if fresh:
                if self._count():
                    raise FilterError(f"{self._where} is damaged: {_PARAMETERS} is missing")
                self._environment.txn_checkpoint(0, 0, db.DB_FORCE)
                self._write(_PARAMETERS, recorded(KIND, usual))
            self._use_digest(parameters)
            self._handles = stack.pop_all()

    def _lock_folder(self, stack: ExitStack) -> None:
        if self._folder.is_file():
            raise FilterError(f"{self._where} is a file, and a Berkeley DB filter is a folder")
        self._folder.mkdir(parents=True, exist_ok=True)
        self._descriptor = os.open(self._folder, os.O_RDONLY)
        stack.callback(os.close, self._descriptor)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FilterError(
                f"{self._where} is open elsewhere, and takes one writer at a time"
            ) from None

    def _check_files(self, fresh: bool) -> None:
        """Berkeley DB would take a missing or shortened file for one with fewer items."""
        data, size = self._folder / _DATA, self._folder / _SIZE
        if fresh:
            ours = (_DATA, "log.", "__db", _PARAMETERS, _SIZE)
            if not all(path.name.startswith(ours) for path in self._folder.iterdir()):
                raise FilterError(f"{self._where} is a folder with other files in it")
        elif not data.exists():
            raise FilterError(f"{self._where} is damaged: {_DATA} is missing")
        elif data.stat().st_size < (int(size.read_text()) if size.exists() else 1):
            raise FilterError(f"{self._where} is damaged: {_DATA} has been cut short")

    def _open_database(self, stack: ExitStack, method: int, fresh: bool) -> None:
        self._environment = environment = db.DBEnv()
        stack.callback(_close_quietly, environment)
        environment.set_cachesize(0, _CACHE_BYTES)
        # A commit hands its log to the system, which outlives the process, but waits for no disk.
        environment.set_flags(db.DB_TXN_WRITE_NOSYNC, 1)
        environment.log_set_config(db.DB_LOG_AUTO_REMOVE, 1)
        parts = db.DB_INIT_MPOOL | db.DB_INIT_LOG | db.DB_INIT_TXN
        environment.open(str(self._folder), parts | db.DB_CREATE | db.DB_RECOVER | db.DB_PRIVATE)
        self._database = database = db.DB(environment)
        stack.callback(_close_quietly, database)
        database.set_flags(db.DB_CHKSUM)
        database.open(_DATA, None, method, db.DB_AUTO_COMMIT | db.DB_CREATE * fresh)

    def _write(self, name: str, text: str) -> None:
        draft = self._folder / f"{name}.new"
        with draft.open("w") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self._folder / name)

    def _add(self, items: list[bytes]) -> list[bool]:
        digests, database = self._digests(items), self._database

        def add(transaction: Any) -> list[bool]:
            answers = []
            for digest in digests:
                answers.append(known := database.exists(digest, transaction))
                if not known:
                    database.put(digest, b"", transaction)
            self._change_count(transaction, answers.count(False))
            return answers

        return self._transaction(add)

    def _has_many(self, items: list[bytes]) -> list[bool]:
        return [bool(self._database.exists(digest)) for digest in self._digests(items)]

    def _count(self, transaction: Any = None) -> int:
        return int(self._database.get(_COUNT, b"0", transaction))

    def _discard(self, item: bytes) -> None:
        def discard(transaction: Any) -> None:
            self._database.delete(self._digests([item])[0], transaction)
            self._change_count(transaction, -1)

        if self._has(item):
            self._transaction(discard)

    def _clear(self) -> None:
        self._transaction(self._database.truncate)

    def _close(self) -> None:
        with self._handles:
            self._environment.txn_checkpoint(0, 0, db.DB_FORCE)
            self._write(_SIZE, str((self._folder / _DATA).stat().st_size))

    def _in_child(self) -> None:
        keep_forever((self._environment, self._database, self._handles))
        os.close(self._descriptor)  # Or the lock would outlast the parent's closing.

    def _after_fork(self) -> None:
        raise FilterError(f"{self._where} is open in the parent process, and takes one writer")

    def _change_count(self, transaction: Any, change: int) -> None:
        if change:
            self._database.put(_COUNT, b"%d" % (self._count(transaction) + change), transaction)

    def _transaction(self, work: Callable[[Any], T]) -> T:
        self._environment.txn_checkpoint(_LOG_KILOBYTES, 0)
        transaction = self._environment.txn_begin()
        try:
            result = work(transaction)
        except BaseException:
            with suppress(db.DBError):
                transaction.abort()
            raise
        transaction.commit()
        return result


def _close_quietly(handle: Any) -> None:
    """Whatever was committed is in the log, and an earlier error says more than this one would."""
    with suppress(db.DBError):
        handle.close()
