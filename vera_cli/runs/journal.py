"""The one record of what a run has done, bought and delivered. An output file is written from it."""

import json
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.runs.inputs.items import Task
from vera_cli.store.files import Busy, writing

Json = dict[str, Any]

_VERSION = 2
_SCHEMA = """
    CREATE TABLE entries (
        id INTEGER PRIMARY KEY,
        key TEXT,  -- of the input's item
        question TEXT,  -- what was bought, if it was
        record TEXT,
        terms TEXT,  -- the options under which the work was done
        is_done INTEGER,
        is_delivered INTEGER,
        place INTEGER,  -- in the output file as it stands
        is_replaced INTEGER DEFAULT 0,  -- it is kept only until that file is written again
        is_left_out INTEGER DEFAULT 0,
        position INTEGER  -- in the input of the present run, if that has its item
    );
    CREATE INDEX unclaimed ON entries (key, is_done DESC, is_left_out)
        WHERE position IS NULL AND NOT is_replaced;
    CREATE INDEX by_question ON entries (question);
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
"""
_SHOWN = "is_delivered AND NOT is_replaced AND NOT is_left_out"
_IDLE_SECONDS = 60.0  # a stream that pauses for longer, and then repeats a query, wants a new answer


@dataclass
class _Turn:
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0
    saved: tuple[str, str] | None = None


class Journal:
    """Any thread may use it. With no `path` it is temporary, and only keeps a query from being bought twice.

    While it is open, no other run can use the same path.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._turns: dict[str, _Turn] = {}
        self._asked: set[int] = set()
        self._last_used, self._oldest_answer = time.monotonic(), 0
        self._db: sqlite3.Connection | None = None
        self.failure: VeraError | None = None
        self.on_failure: Callable[[], object] = lambda: None  # so that nothing more is requested
        self.is_for_stream = False
        if path:
            with writing(path):
                path.touch(0o600)
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        with self._using():
            self._db = db = sqlite3.connect(
                self._path or "", timeout=0, check_same_thread=False, isolation_level=None
            )
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA cache_size = -512")
            if self._path:
                db.executescript(
                    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; COMMIT"
                )
            if not (version := db.execute("PRAGMA user_version").fetchone()[0]):
                db.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {_VERSION}; COMMIT")
            elif version != _VERSION:
                raise sqlite3.DatabaseError
            if not self._path:  # one transaction, never committed, is the fastest
                db.executescript(f"PRAGMA max_page_count = {limits.SCRATCH_BYTES // 4096}; BEGIN")
            db.execute("UPDATE entries SET position = NULL")
            count, last_place = db.execute("SELECT count(*), max(place) FROM entries").fetchone()
        self.had_entries, self._last_place = bool(count), last_place or 0

    def close(self) -> None:
        with suppress(VeraError), self._using():
            if db := self._db:
                self._db = None
                db.close()

    def __getitem__(self, name: str) -> Any:
        rows = self._execute("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def __setitem__(self, name: str, value: object) -> None:
        self._execute("REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._using():
            assert self._db
            with self._db:
                self._db.execute("BEGIN")
                yield

    def clear(self) -> None:
        with self.transaction():
            self._execute("DELETE FROM entries")
            self._execute("DELETE FROM facts")
        self.had_entries = False

    def claim(self, task: Task, *other_keys: str) -> Task:
        """Gives the task the first entry under one of its keys that no other task of this run has."""
        find = (
            "SELECT id, record, terms, is_done, is_delivered FROM entries WHERE key = ? "
            "AND position IS NULL AND NOT is_replaced ORDER BY is_done DESC, is_left_out, id LIMIT 1"
        )
        with self._lock:
            keys = (task.key, *other_keys) if self.had_entries else ()
            if rows := [row for key in keys for row in self._execute(find, key)]:
                task.id, record, terms, task.is_done, task.is_delivered = max(rows, key=itemgetter(3))
                task.record, task.terms = json.loads(record), json.loads(terms)
                self.move(task, task.position)
        return task

    def move(self, task: Task, position: int | None) -> None:
        task.position = position
        self._execute("UPDATE entries SET position = ?, is_left_out = 0 WHERE id = ?", position, task.id)

    @contextmanager
    def asking(self, question: str) -> Iterator[list[Json]]:
        """Gives the record and terms of a task that has asked the same. If none has, the block is to buy it.

        A failure is shared only with the tasks that were waiting for it.
        """
        with self._lock:
            if self.is_for_stream and not self._turns and time.monotonic() - self._last_used > _IDLE_SECONDS:
                self._oldest_answer = (self._execute("SELECT max(id) FROM entries") or [(0,)])[0][0] or 0
                self._asked.clear()
            (turn := self._turns.setdefault(question, _Turn())).users += 1
            may_have = self.had_entries or hash(question) in self._asked
            self._asked.add(hash(question))
        try:
            with turn.lock:
                find = (
                    "SELECT record, terms FROM entries "
                    "WHERE question = ? AND is_done AND id > ? ORDER BY id DESC LIMIT 1"
                )
                rows = may_have and not turn.saved and self._execute(find, question, self._oldest_answer)
                yield list(map(json.loads, rows[0] if rows else turn.saved or ()))
        finally:
            with self._lock:
                turn.users -= 1
                self._last_used = time.monotonic()
                if not turn.users:
                    del self._turns[question]

    def save(self, task: Task, record: Json, question: str | None = None) -> None:
        """Stores the task as it now is. Trouble is left in `failure`, so that the result still gets out."""
        text, terms = json.dumps(record, default=str, separators=(",", ":")), json.dumps(task.terms)
        with self._lock:
            if turn := self._turns.get(question or ""):
                turn.saved = text, terms
            with suppress(VeraError):
                if task.id is None:
                    self._insert(task, question, text, terms)
                elif self._path:
                    with self.transaction():
                        self._execute("UPDATE entries SET is_replaced = 1 WHERE id = ?", task.id)
                        self._execute("DELETE FROM entries WHERE id = ? AND place IS NULL", task.id)
                        self._insert(task, question, text, terms)
                else:
                    update = "UPDATE entries SET record = ?, is_done = ? WHERE id = ?"
                    self._execute(update, text, task.is_done, task.id)
        if self.failure:
            self.on_failure()

    def _insert(self, task: Task, question: str | None, record: str, terms: str) -> None:
        with self._using():
            if self._db:
                task.id = self._db.execute(
                    "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, 0, 0, ?)",
                    (task.key, question, record, terms, task.is_done, task.is_delivered, task.position),
                ).lastrowid

    def deliver(self, task: Task, record: Json | None = None) -> None:
        """Call it just before the result is appended to the file, with its `record` if that has changed."""
        if record and task.id is None:
            self.save(task, record)
        self._last_place += 1
        self._execute(
            "UPDATE entries SET is_delivered = 1, place = ?, record = coalesce(?, record) WHERE id = ?",
            *(self._last_place, record and json.dumps(record, default=str), task.id),
        )

    def sync(self) -> None:
        """Puts it on the disk, as hits must be before they count as seen."""
        self._execute("PRAGMA wal_checkpoint(FULL)")

    def written(self) -> Iterator[tuple[int, Json]]:
        """What the output file has, unless somebody has changed it: each entry's ID and record."""
        with self._using():
            assert self._db
            ordered = self._db.execute("SELECT id FROM entries WHERE place IS NOT NULL ORDER BY place")
            for (number,) in ordered:
                yield (
                    number,
                    json.loads(self._execute("SELECT record FROM entries WHERE id = ?", number)[0][0]),
                )

    def put_in_order(self) -> None:
        """Gives each entry that is shown its place: the items of this run first, in input order."""
        self._execute("DELETE FROM entries WHERE is_replaced")
        order = "position IS NULL, position, place IS NULL, place, id"
        shown = self._execute(f"SELECT id FROM entries WHERE {_SHOWN} ORDER BY {order}")
        self._execute("UPDATE entries SET place = NULL WHERE is_left_out")
        for self._last_place, (number,) in enumerate(shown, 1):
            self._execute("UPDATE entries SET place = ? WHERE id = ?", self._last_place, number)

    def drop_unclaimed(self, leaves_out: bool) -> int:
        """At the end of the input, failures of other items go. Returns how many answers are now left out."""
        self._execute(
            "UPDATE entries SET is_replaced = 1 WHERE position IS NULL AND NOT is_done AND key != ''"
        )
        unclaimed = f"WHERE {_SHOWN} AND position IS NULL AND {int(leaves_out)}"
        count: int = self._execute(f"SELECT count(*) FROM entries {unclaimed}")[0][0]
        self._execute(f"UPDATE entries SET is_left_out = 1 {unclaimed}")
        return count

    def remove(self, ids: Iterable[int]) -> None:
        for number in ids:
            self._execute("DELETE FROM entries WHERE id = ?", number)

    def has_answers(self) -> bool:
        return bool(self._execute("SELECT 1 FROM entries WHERE is_done LIMIT 1"))

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with self._using():
            return self._db.execute(statement, values).fetchall() if self._db else []

    @contextmanager
    def _using(self) -> Iterator[None]:
        if not self._lock.acquire(not sys.is_finalizing()):  # then its holder is frozen
            raise VeraError("cancelled", "the program is ending")
        try:
            yield
        except sqlite3.DatabaseError as error:
            trouble = _trouble(error, self._path)
            self.failure = self.failure or (trouble if self._path else None)  # a temporary one is optional
            raise trouble from None
        finally:
            self._lock.release()


def _trouble(error: sqlite3.DatabaseError, path: Path | None) -> VeraError:
    if not isinstance(error, sqlite3.OperationalError):
        return damaged(path)
    if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
        return Busy("storage", "another vera process is using that output", "Try again later.")
    return VeraError("storage", f"cannot write {path or 'a temporary file'}: {error}")


def damaged(path: Path | None) -> VeraError:
    return VeraError(
        "usage",
        f"{path} is damaged or from a later vera, so its output is left as it is",
        "Remove that journal, and vera resumes from the output alone.",
    )
