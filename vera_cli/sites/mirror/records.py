"""What an output folder remembers between runs. The files name their pages, so it can be rebuilt."""

import json
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Links
from vera_cli.pages.record import PageRecord
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.sites.mirror.folder import OWN_FOLDER, MirrorFolder, in_the_way
from vera_cli.sites.mirror.names import folded

_PATH = f"{OWN_FOLDER}/records.sqlite3"
_VERSION = 1
_TABLES = (
    # `is_news` until the links to it are relative. `targets` is null until its own are.
    """CREATE TABLE files (key TEXT PRIMARY KEY, path TEXT, folded TEXT UNIQUE, url TEXT, fetched TEXT,
        is_news INTEGER, targets TEXT, memo BLOB)""",
    # Each URL that was asked for, the file that it led to, and its line of the index.
    "CREATE TABLE addresses (key TEXT PRIMARY KEY, file TEXT, is_news INTEGER, line TEXT)",
    # What was done by runs that ran out of time.
    "CREATE TABLE rounds (recipe TEXT PRIMARY KEY, done TEXT)",
)
_ROWS_AT_ONCE = 500


class Saved(NamedTuple):
    path: str
    url: str
    fetched: str
    record: PageRecord | None


class Records:
    """Any thread may use it. While it is open, no other run can use the folder."""

    def __init__(self, folder: MirrorFolder, token: CancelToken) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        if os.path.islink(folder.full(_PATH)):
            raise in_the_way(folder.shown(_PATH), "a link")
        with self._explained():
            self._database = sqlite3.connect(
                folder.full(_PATH), timeout=0, isolation_level=None, check_same_thread=False
            )
        try:
            self._take_over(token)
        except BaseException:
            self._database.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def commit(self) -> None:
        if self._database.in_transaction:
            self._ask("COMMIT")

    @property
    def changes(self) -> int:
        return self._database.total_changes

    @property
    def is_empty(self) -> bool:
        return not self._ask("SELECT 1 FROM addresses LIMIT 1")

    def saved(self, key: str) -> Saved | None:
        for path, url, fetched, packed in self._ask(
            "SELECT path, url, fetched, memo FROM files WHERE key = ?", key
        ):
            record = PageRecord(*json.loads(zlib.decompress(packed))) if packed else None
            return Saved(path, url, fetched, record and record._replace(links=Links(*record.links)))
        return None

    def files(self) -> Iterator[tuple[str, str]]:
        """The key and the URL of each."""
        return self._in_order("url FROM files WHERE true")

    def line(self, key: str) -> str | None:
        return next((line for (line,) in self._ask("SELECT line FROM addresses WHERE key = ?", key)), None)

    def page_at(self, path: str) -> str | None:
        """The URL of the page that has this path, in any letter case."""
        return next(
            (url for (url,) in self._ask("SELECT url FROM files WHERE folded = ?", folded(path))), None
        )

    def file_for(self, key: str) -> tuple[str, str] | None:
        """The key and the path of the file that a URL leads to."""
        for _ in range(limits.REDIRECTS):  # a crawl notes one that leads to another URL of its own
            ((target, path),) = self._ask(
                """SELECT target, path FROM (SELECT coalesce((SELECT file FROM addresses WHERE key = ?1), ?1)
                AS target) LEFT JOIN files ON key = target""",
                key,
            )
            if path:
                return target, path
            if target == key:
                break
            key = target
        return None

    def note_file(self, key: str, saved: Saved, is_news: bool, has_links: bool) -> None:
        self._change(
            """INSERT OR REPLACE INTO files VALUES
            (?1, ?2, ?3, ?4, ?5, ?6 OR EXISTS (SELECT 1 FROM files WHERE key = ?1 AND is_news), ?7, ?8)""",
            *(key, saved.path, folded(saved.path), saved.url, saved.fetched, is_news),
            *(None if has_links else "", _packed(saved.record)),
        )

    def note_record(self, key: str, record: PageRecord | None) -> None:
        self._change("UPDATE files SET memo = ? WHERE key = ?", _packed(record), key)

    def note_loss(self, key: str) -> None:
        """Its file is gone, so links must no longer lead there."""
        self._change(
            "UPDATE files SET is_news = 1, memo = NULL, fetched = '' WHERE key = ? AND fetched != ''", key
        )

    def change_key(self, old: str, new: str) -> None:
        self._change("UPDATE files SET key = ?, is_news = 1 WHERE key = ?", new, old)
        self._change("DELETE FROM addresses WHERE file = ?", old)

    def note_url(self, key: str, file: str | None, line: str | None) -> None:
        known = self._ask("SELECT file, is_news, line FROM addresses WHERE key = ?", key)
        old_file, is_news, old_line = known[0] if known else (None, False, None)
        if (old_file, old_line) != (file, line):
            is_news = is_news or old_file != file
            self._change("INSERT OR REPLACE INTO addresses VALUES (?, ?, ?, ?)", key, file, is_news, line)

    def round(self, options_hash: str) -> str | None:
        return next(
            (done for (done,) in self._ask("SELECT done FROM rounds WHERE recipe = ?", options_hash)), None
        )

    def note_round(self, options_hash: str, done: str | None) -> None:
        if done != self.round(options_hash):
            self._change("INSERT OR REPLACE INTO rounds VALUES (?, ?)", options_hash, done)

    def forget_url(self, key: str) -> None:
        self._change("DELETE FROM addresses WHERE key = ?", key)

    def urls_without_file(self) -> list[tuple[str, str]]:
        return self._ask("SELECT key, line FROM addresses WHERE file IS NULL AND line IS NOT NULL")

    def lines(self) -> Iterator[str]:
        return (line for _, line in self._in_order("line FROM addresses WHERE line IS NOT NULL"))

    def files_to_link(self) -> Iterator[tuple[str, str]]:
        """The key and path of each that is freshly written, or links to one that has come or gone."""
        asked = """SELECT key FROM files WHERE is_news UNION SELECT key FROM addresses
            WHERE is_news OR file IN (SELECT key FROM files WHERE is_news)"""
        news = {key for (key,) in self._ask(asked)}
        wanted = "targets IS NOT ''" if news else "targets IS NULL"
        for key, path, targets in self._in_order(f"path, targets FROM files WHERE {wanted}"):
            if targets is None or not news.isdisjoint(targets.split("\n")):
                yield key, path

    def note_linked(self, key: str, targets: set[str]) -> None:
        self._change("UPDATE files SET targets = ? WHERE key = ?", "\n".join(sorted(targets)), key)

    def note_all_linked(self) -> None:
        for table in ("files", "addresses"):
            self._change(f"UPDATE {table} SET is_news = 0 WHERE is_news")

    def _in_order(self, selection: str) -> Iterator[Any]:
        """A few rows at a time, so that the caller may write meanwhile."""
        last = ""
        while rows := self._ask(
            f"SELECT key, {selection} AND key > ? ORDER BY key LIMIT ?", last, _ROWS_AT_ONCE
        ):
            yield from rows
            last = rows[-1][0]

    def _take_over(self, token: CancelToken) -> None:
        """SQLite's lock ends with its process, and taking it changes no file."""
        with self._explained(), token.child(limits.LOCK_SECONDS) as waiting:
            while not self._try_lock():
                if waiting.wait(0.05) or waiting.ended:
                    message = f"another vera process is saving to {self._folder.name}"
                    raise VeraError("storage", message, "Try again when it has ended.")
        self._ask("PRAGMA locking_mode = EXCLUSIVE")
        if not (version := self._ask("PRAGMA user_version")[0][0]):
            for statement in (*_TABLES, f"PRAGMA user_version = {_VERSION}"):
                self._ask(statement)
        elif version != _VERSION:
            raise VeraError("storage", f"a newer vera has saved to {self._folder.name}", "Upgrade vera.")
        self.commit()
        self._ask("PRAGMA synchronous = OFF")  # safe against any kill, though not against a power cut

    def _try_lock(self) -> bool:
        try:
            self._database.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        return self._database.in_transaction

    def _change(self, statement: str, *values: object) -> None:
        if not self._database.in_transaction:
            self._ask("BEGIN")
        self._ask(statement, *values)

    def _ask(self, statement: str, *values: object) -> list[Any]:
        with self._lock, self._explained():
            return self._database.execute(statement, values).fetchall()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise VeraError("storage", f"cannot write {self._folder.shown(_PATH)}: {error}") from None
        except sqlite3.DatabaseError as error:
            message = f"{self._folder.shown(_PATH)} is damaged ({error})"
            raise VeraError("storage", message, "Delete it and run this again; no page is lost.") from None


def _packed(record: PageRecord | None) -> bytes | None:
    return record and zlib.compress(json.dumps(record).encode(), 1)
