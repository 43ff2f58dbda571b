"""The SQLite file that all of a user's vera processes share. Only alerts put queries and pages in it.

To change the schema, add a step. Never edit a released one, and use nothing newer than SQLite 3.26.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vera_cli import limits
from vera_cli.errors import VeraError

STEPS: list[tuple[str, ...]] = [
    (
        "CREATE TABLE usage (provider TEXT, month TEXT, requests INTEGER, PRIMARY KEY (provider, month))",
        "CREATE TABLE slots (provider TEXT PRIMARY KEY, last REAL NOT NULL, booked REAL NOT NULL)",
        "CREATE TABLE rests (provider TEXT PRIMARY KEY, account TEXT, status TEXT, until REAL NOT NULL)",
        "CREATE TABLE alerts (name TEXT PRIMARY KEY, last_run TEXT NOT NULL)",
        "CREATE TABLE seen (name TEXT, url_hash BLOB, PRIMARY KEY (name, url_hash)) WITHOUT ROWID",
    ),
    (
        # News that has not been delivered. `topic` is a hit's query, or null for a page.
        """CREATE TABLE held (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, topic TEXT, key BLOB,
            report TEXT)""",
        "CREATE INDEX held_by_key ON held (name, key)",
        "CREATE INDEX held_by_topic ON held (name, topic)",
        # What a page said when it last changed. `reading` is null for a feed, whose entries are in `seen`.
        "CREATE TABLE watched (name TEXT, key BLOB, reading BLOB, changed REAL, PRIMARY KEY (name, key))",
        "CREATE TABLE rounds (name TEXT PRIMARY KEY, done TEXT)",
    ),
    (
        # The document itself, so that any later reader can read it again. `url` is null in older rows.
        "ALTER TABLE watched ADD COLUMN url TEXT",
        "ALTER TABLE watched ADD COLUMN kind TEXT",
        "ALTER TABLE watched ADD COLUMN content_type TEXT",
        "ALTER TABLE watched ADD COLUMN body BLOB",
    ),
]


class State:
    """Gives transactions on the state file, opened on first use. A failure is a `storage` error."""

    def __init__(self, path: Path, in_memory: bool = False) -> None:
        self.path = path
        self.stand_in: State = self if in_memory else State(path, in_memory=True)  # for when the file fails
        self._in_memory = in_memory
        self._connection: sqlite3.Connection | None = None
        self._in_use = threading.Lock()
        self._closed = False

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[sqlite3.Connection]:
        with self._in_use:
            try:
                self._connection = self._connection or self._open()
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    yield self._connection
            except (sqlite3.Error, OSError) as error:
                raise VeraError(
                    "storage",
                    f"cannot use the state file {self.path}: {getattr(error, 'strerror', None) or error}",
                    "Repair it, or point VERA_HOME at a folder that can be written.",
                ) from None
            finally:
                if self._closed:
                    self._disconnect()

    def empty_log(self) -> None:
        """Deleted rows linger in the write-ahead log for as long as anyone has the file open."""
        with self._in_use, suppress(sqlite3.Error):
            if self._connection:
                self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        """Folds the write-ahead log back into the one file. A thread that is using it is left to do that."""
        for state in (self, self.stand_in):
            state._closed = True
            if state._in_use.acquire(blocking=False):
                state._disconnect()
                state._in_use.release()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if not self._in_memory:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(
            ":memory:" if self._in_memory else self.path,
            timeout=limits.STATE_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA secure_delete = ON")  # so that a delivered report leaves no trace
            if steps_to_take(connection):
                if not self._in_memory:
                    self.path.chmod(0o600)
                _use_write_ahead_log(connection)
                migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    give_up = time.monotonic() + limits.STATE_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:  # this one statement does not wait for a busy file
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.01)


def steps_to_take(connection: sqlite3.Connection) -> list[tuple[str, ...]]:
    """A file's `user_version` is the number of steps that it has had."""
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(STEPS):
        raise sqlite3.DatabaseError("it is from a newer vera")
    return STEPS[version:]


def migrate(connection: sqlite3.Connection) -> None:
    """Takes all the missing steps or none, and each only once, however many processes are starting."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        for step in steps_to_take(connection):
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {len(STEPS)}")
