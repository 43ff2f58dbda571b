"""The output file of a batch that is being resumed.

New lines are appended, so a kill loses nothing. At the end the file is rewritten in input order, without the
lines that later ones have replaced. The index is a temporary database, which keeps memory flat.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from vera_cli.errors import VeraError
from vera_cli.search.batch.items import Item
from vera_cli.search.batch.receipt import Json, PagesWanted, SavedLine
from vera_cli.store.files import replacing, writing
from vera_cli.text import printable

_LINE_STARTS = (b'{"query":', b'{"id":')
_REPLACES = re.compile(rb',"replaces":"[0-9a-f]{16}"(?=\}$)')


class Journal:
    """Knows what the file has, and so what each line of the input is still owed."""

    def __init__(self, path: Path, wanted: PagesWanted) -> None:
        self._path = path
        self._wanted = wanted
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.executescript(
            "CREATE TABLE lines (start INTEGER, key TEXT, digest TEXT, answered, owes_pages,"
            " predates_filters, position);"
            "CREATE INDEX unclaimed ON lines (key, position, answered);"
            "CREATE TABLE appended (position INTEGER PRIMARY KEY);"
        )
        self._old_bytes = 0
        self.without_addresses = 0  # answers whose pages are wanted, but whose hits were saved with no URL
        with self._using_index(), writing(path), path.open("a+b") as file:
            self._index_and_repair(file)

    def saved_urls(self) -> Iterator[str]:
        with writing(self._path), self._path.open("rb") as file:
            for saved in filter(None, map(_parse, file)):
                yield from filter(None, saved.receipt.urls)

    def unfinished(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items that are owed a search, and those that are owed pages, each with its saved line."""
        for position, item in enumerate(items):
            with self._using_index():
                todo = self._claim(position, item)
                if todo:
                    self._index.execute("INSERT INTO appended VALUES (?)", (position,))
            if todo:
                yield todo

    def tidy(self) -> None:
        """Call when every unfinished item has had its line appended, in order."""
        if not self._old_bytes:
            return
        with (
            self._using_index(),
            replacing(self._path) as draft,
            self._path.open("rb") as source,
            draft.open("wb") as target,
        ):
            source.seek(self._old_bytes)
            for (position,) in self._index.execute("SELECT position FROM appended ORDER BY position"):
                self._index.execute(
                    "INSERT INTO lines (start, position) VALUES (?, ?)", (source.tell(), position)
                )
                source.readline()
            # Lines for queries that are no longer in the input stay, at the end.
            for (start,) in self._index.execute(
                "SELECT start FROM lines ORDER BY position IS NULL, position, rowid"
            ):
                source.seek(start)
                target.write(_REPLACES.sub(b"", _bare(source.readline())) + b"\n")

    def _claim(self, position: int, item: Item) -> Item | None:
        """Give the item the first answer to it that no other has taken, and return what is left to do."""
        key, run = _key(item.id, item.query, item.filters_as_json()), self._index.execute
        run("DELETE FROM lines WHERE key = ? AND position IS NULL AND answered = 0", (key,))
        # Version 0.1 ignored a line's filters, good or bad, and what it bought is the answer to that line.
        found = run(
            "SELECT rowid, start, owes_pages FROM lines WHERE key IN (?, ?) AND position IS NULL"
            " AND answered = 1 AND (predates_filters OR (key = ? AND ?)) ORDER BY rowid LIMIT 1",
            (key, _key(item.id, item.query, {}), key, not item.error),
        ).fetchone()
        if not found:
            return item
        row, start, owes_pages = found
        if not owes_pages:
            run("UPDATE lines SET position = ? WHERE rowid = ?", (position, row))
            return None
        run("DELETE FROM lines WHERE rowid = ?", (row,))  # the line to be appended holds all that it did
        with writing(self._path), self._path.open("rb") as file:
            file.seek(start)
            saved = _parse(file.readline())
        assert saved
        return item._replace(error=None, saved=saved, owed_pages=saved.owed_pages(self._wanted))

    @contextmanager
    def _using_index(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise VeraError(
                "storage", f"cannot index {self._path} in the temporary folder: {error}"
            ) from None

    def _index_and_repair(self, file: BinaryIO) -> None:
        file.seek(0)
        for number, line in enumerate(file, 1):
            whole = line.endswith(b"\n")
            if saved := _parse(line):
                self._add(saved, self._old_bytes)
            elif not whole and any(line.startswith(start[: len(line)]) for start in _LINE_STARTS):
                file.truncate(self._old_bytes)
                return
            elif line.strip():
                raise VeraError(
                    "usage",
                    f"line {number} of {self._path} is not a result from vera, so the file is left as it is",
                    "Remove that line, or choose another --output.",
                )
            self._old_bytes += len(line)
            if not whole:
                self._old_bytes += file.write(b"\n")

    def _add(self, saved: SavedLine, start: int) -> None:
        key = _key(saved.line.get("id"), saved.line["query"], saved.filters)
        owes_pages, replaced = False, None
        if self._wanted.read or self._wanted.metadata:
            receipt = saved.receipt
            owes_pages = bool(saved.owed_pages(self._wanted))
            self.without_addresses += not (all(receipt.urls) or receipt.read or receipt.described)
        if isinstance(digest := saved.line.get("replaces"), str):
            (replaced,) = self._index.execute(
                "SELECT min(rowid) FROM lines WHERE key = ? AND digest = ?", (key, digest)
            ).fetchone()
        self._index.execute(
            "REPLACE INTO lines (rowid, start, key, digest, answered, owes_pages, predates_filters)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (replaced, start, key, saved.digest, saved.answered, owes_pages, saved.predates_filters),
        )


def _parse(line: bytes) -> SavedLine | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict) or not {"query", "error"} <= record.keys():
        return None
    return SavedLine(record, hashlib.sha256(_bare(line)).hexdigest()[:16])


def _bare(line: bytes) -> bytes:
    return line.removeprefix(b"\xef\xbb\xbf").strip()


def _key(item_id: object, query: object, filters: Json) -> str:
    return printable(json.dumps([item_id, query, sorted(filters.items())], ensure_ascii=False))
