"""A temporary database, for what a long batch must know without keeping it in memory."""

import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager

from vera_cli.errors import VeraError


def scratch_database(owner: object, schema: str) -> sqlite3.Connection:
    """It lasts as long as `owner`, and has no name on the disk, so even a kill leaves nothing behind."""
    database = sqlite3.connect("", check_same_thread=False, isolation_level=None)
    # One transaction, never committed, is the fastest. The system's own cache makes a large one needless.
    database.executescript(f"PRAGMA cache_size = -512; {schema}; BEGIN")
    weakref.finalize(owner, database.close).atexit = False  # a daemon thread may be using it by then
    return database


@contextmanager
def indexing(name: object) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise VeraError("storage", f"cannot index {name} in the temporary folder: {error}") from None
