"""The output file of a batch that is being resumed.

New lines are appended, so a kill loses nothing. At the end the file is rewritten in input order, without the
lines that later ones have replaced. The index is a temporary database, which keeps memory flat.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from vera_cli.errors import VeraError
from vera_cli.search.batch.items import Item
from vera_cli.search.batch.receipt import Json, PagesWanted, SavedLine
from vera_cli.search.batch.scratch import indexing, scratch_database
from vera_cli.store.files import replacing, writing
from vera_cli.text import printable

_LINE_STARTS = (b'{"query":', b'{"id":')
_REPLACES = re.compile(rb',"replaces":"[0-9a-f]{16}"(?=\}$)')


class Journal:
    """Knows what the file has, and so what each line of the input is still owed.

    The first `preface` bytes of the file are not results. With `only_news`, no hit is given twice.
    """

    def __init__(self, path: Path, wanted: PagesWanted, only_news: bool = False, preface: int = 0) -> None:
        self._path = path
        self._wanted = wanted
        self._only_news = only_news
        self._index = scratch_database(
            "CREATE TABLE lines (start INTEGER, key TEXT, digest TEXT, answered, owes_pages,"
            " predates_filters, position, origin, is_row);"
            "CREATE INDEX unclaimed ON lines (key, position, answered);"
            "CREATE TABLE answers (question TEXT PRIMARY KEY, start INTEGER);"
            "CREATE TABLE appended (position INTEGER PRIMARY KEY)",
        )
        self._preface = self._old_bytes = preface
        self.without_addresses = 0  # answers whose pages are wanted, but whose hits were saved with no URL
        with indexing(path), writing(path), path.open("a+b") as file:
            self._index_and_repair(file)

    @property
    def was_empty(self) -> bool:
        return self._old_bytes == self._preface

    def saved_urls(self) -> Iterator[str]:
        with writing(self._path), self._path.open("rb") as file:
            for saved in filter(None, map(parse_saved, file)):
                yield from filter(None, saved.receipt.urls.values())

    def unfinished(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items that are owed a search, and each with a saved answer, those that are owed less."""
        for position, item in enumerate(items):
            with indexing(self._path):
                todo = self._claim(position, item)
                if todo:
                    self._index.execute("INSERT INTO appended VALUES (?)", (position,))
            if todo:
                yield todo

    def tidy(self) -> None:
        """Call when every unfinished item has had its line appended, in order."""
        if not self.was_empty:
            with replacing(self._path) as draft, draft.open("wb") as target:
                target.writelines(line for line, _ in self.in_order())

    def in_order(self) -> Iterator[tuple[bytes, bool]]:
        """For tidying: each line that stays, and whether it answers a line of the input."""
        run = self._index.execute
        with indexing(self._path), self._path.open("rb") as source:
            source.seek(self._old_bytes)
            positions = run("SELECT position FROM appended ORDER BY position")
            start = self._old_bytes
            for line in source:
                (position,) = positions.fetchone() or (None,)  # an alert may add lines after the last
                run("INSERT INTO lines (start, position) VALUES (?, ?)", (start, position))
                start += len(line)
            # A row that failed, and has since been mended or removed, holds nothing worth keeping.
            run("DELETE FROM lines WHERE position IS NULL AND is_row AND NOT answered")
            # Lines for queries that are no longer in the input stay, at the end.
            for start, position in run(
                "SELECT start, position FROM lines ORDER BY position IS NULL, position, rowid"
            ):
                source.seek(start)
                yield _REPLACES.sub(b"", _bare(source.readline())) + b"\n", position is not None

    def _claim(self, position: int, item: Item) -> Item | None:
        """Give the item the first answer to it that no other has taken, and return what is left to do."""
        filters, run = item.filters.as_json(), self._index.execute
        key = _key(item.id, item.query, filters)
        run("DELETE FROM lines WHERE key = ? AND position IS NULL AND answered = 0", (key,))
        # Version 0.1 ignored a line's filters, good or bad, and what it bought is the answer to that line.
        found = run(
            "SELECT rowid, start, owes_pages, origin FROM lines WHERE key IN (?, ?) AND position IS NULL"
            " AND answered = 1 AND (predates_filters OR (key = ? AND ?)) ORDER BY rowid LIMIT 1",
            (key, _key(item.id, item.query, {}), key, not item.error),
        ).fetchone()
        if not found:
            same = run("SELECT start FROM answers WHERE question = ?", (_key(None, item.query, filters),))
            if item.error or not (answer := same.fetchone()):
                return item
            return self._with_answer(item, self._saved_at(*answer).copy(with_hits=not self._only_news))
        row, start, owes_pages, origin = found
        if not owes_pages and origin == _origin(item.id, item.row):
            run("UPDATE lines SET position = ? WHERE rowid = ?", (position, row))
            return None
        run("DELETE FROM lines WHERE rowid = ?", (row,))  # the line to be appended holds all that it did
        return self._with_answer(item, self._saved_at(start))

    def _with_answer(self, item: Item, saved: SavedLine) -> Item:
        return item._replace(error=None, saved=saved, owed_pages=saved.owed_pages(self._wanted))

    def _saved_at(self, start: int) -> SavedLine:
        with writing(self._path), self._path.open("rb") as file:
            file.seek(start)
            saved = parse_saved(file.readline())
        assert saved
        return saved

    def _index_and_repair(self, file: BinaryIO) -> None:
        file.seek(self._preface)
        for number, line in enumerate(file, 1 + bool(self._preface)):
            whole = line.endswith(b"\n")
            if saved := parse_saved(line):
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
        item_id, query, row = (saved.line.get(name) for name in ("id", "query", "row"))
        key = "" if saved.is_extra else _key(item_id, query, saved.filters)
        owes_pages, replaced = False, None
        if self._wanted.read or self._wanted.metadata:
            receipt = saved.receipt
            owes_pages = bool(saved.owed_pages(self._wanted))
            self.without_addresses += not (all(receipt.urls.values()) or receipt.read or receipt.described)
        if isinstance(digest := saved.line.get("replaces"), str):
            (replaced,) = self._index.execute(
                "SELECT min(rowid) FROM lines WHERE key = ? AND digest = ?", (key, digest)
            ).fetchone()
        facts = (saved.answered, owes_pages, saved.predates_filters, _origin(item_id, row), row is not None)
        self._index.execute(
            "REPLACE INTO lines (rowid, start, key, digest, answered, owes_pages, predates_filters, origin,"
            " is_row) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (replaced, start, key, saved.digest, *facts),
        )
        if saved.answered and not saved.is_extra:
            question = _key(None, query, saved.filters)
            self._index.execute("REPLACE INTO answers VALUES (?, ?)", (question, start))


def parse_saved(line: bytes) -> SavedLine | None:
    try:
        record = json.loads(line)
    except ValueError, RecursionError:
        return None
    if not isinstance(record, dict) or not {"query", "error"} <= record.keys():
        return None
    return SavedLine(record, hashlib.sha256(_bare(line)).hexdigest()[:16])


def _bare(line: bytes) -> bytes:
    return line.removeprefix(b"\xef\xbb\xbf").strip()


def _key(item_id: object, query: object, filters: Json) -> str:
    item_id = str(item_id) if isinstance(item_id, int) else item_id  # a sheet's cell cannot tell 7 from "7"
    return printable(json.dumps([item_id, query, sorted(filters.items())], ensure_ascii=False))


def _origin(item_id: object, row: object) -> bytes:
    """Changes when what a line repeats of the input has been edited."""
    return hashlib.sha256(printable(json.dumps([item_id, row], ensure_ascii=False)).encode()).digest()[:8]
