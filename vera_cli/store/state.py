"""The SQLite file that all of a user's vera processes share. It never holds a query or a result."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import PROCESS
from vera_cli.store.files import state_path

_VERSION = 1
_SCHEMA = (
    "CREATE TABLE usage (provider TEXT, month TEXT, requests INTEGER, PRIMARY KEY (provider, month))",
    "CREATE TABLE slots (provider TEXT PRIMARY KEY, last REAL NOT NULL, booked REAL NOT NULL)",
    "CREATE TABLE rests (provider TEXT PRIMARY KEY, account TEXT, status TEXT, until REAL NOT NULL)",
    "CREATE TABLE alerts (name TEXT PRIMARY KEY, last_run TEXT NOT NULL)",
    "CREATE TABLE seen (name TEXT, url_hash BLOB, PRIMARY KEY (name, url_hash)) WITHOUT ROWID",
    f"PRAGMA user_version = {_VERSION}",
)


class State:
    """Opens on first use. Any failure is a VeraError of kind `storage`."""

    def __init__(self, in_memory: bool = False) -> None:
        self._in_memory = in_memory
        self._connection: sqlite3.Connection | None = None
        self._in_use = threading.Lock()
        PROCESS.when_set(self._close)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        with self._in_use:
            try:
                self._connection = self._connection or self._open()
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield self._connection
            except (sqlite3.Error, OSError) as error:
                reason = getattr(error, "strerror", None) or error
                raise VeraError(
                    "storage",
                    f"cannot use the state file {state_path()}: {reason}. "
                    "Repair it, or point VERA_HOME at a folder that can be written.",
                ) from None

    def _open(self) -> sqlite3.Connection:
        if not self._in_memory:
            state_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(
            ":memory:" if self._in_memory else state_path(),
            timeout=limits.STATE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute("PRAGMA synchronous = NORMAL")
            if _version(connection) != _VERSION:
                _create(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _close(self) -> None:
        """Closing folds the write-ahead log back into the one file. A stuck user is not waited for."""
        if self._connection and self._in_use.acquire(blocking=False):
            self._connection.close()


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > _VERSION:
        raise sqlite3.DatabaseError("it is from a newer vera")
    return version


def _create(connection: sqlite3.Connection) -> None:
    give_up = time.monotonic() + limits.STATE_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:  # this one statement does not wait for a busy file
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        if not _version(connection):
            for statement in _SCHEMA:
                connection.execute(statement)


STATE = State()
