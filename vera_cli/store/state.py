"""The SQLite file that all of a user's vera processes share. Only alerts put queries and pages in it."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.store.migrations import migrate, steps_to_take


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
