"""A temporary database, for what a long batch must know without keeping it in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from vera_cli.errors import VeraError


class _SelfClosing(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()


def scratch_database(schema: str) -> sqlite3.Connection:
    """It lasts for as long as it is held, and has no name on the disk, so a kill leaves nothing behind."""
    database = sqlite3.connect("", check_same_thread=False, isolation_level=None, factory=_SelfClosing)
    # One transaction, never committed, is the fastest. The system's own cache makes a large one needless.
    database.executescript(f"PRAGMA cache_size = -512; {schema}; BEGIN")
    return database


@contextmanager
def indexing(name: object) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise VeraError("storage", f"cannot index {name} in the temporary folder: {error}") from None
