"""What the pages that an alert watches said last."""

import json
import time
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from vera_cli.store.seen import Alert, Held, digest

_ROW = "WHERE name = ? AND key = ?"


class Snapshot(NamedTuple):
    reading: list[Any] | None  # its lines; from vera 0.2.0 two texts; None for a feed
    url: str | None  # after redirects; None if vera 0.2.0 stored it
    changed: float  # when it was stored


class Source(NamedTuple):
    """The document that a reading was made from."""

    kind: str
    content_type: str | None
    body: bytes


class WatchedPage:
    """One page under one alert. `name` stands for its URL and for how it is read."""

    def __init__(self, alert: Alert, name: str) -> None:
        self._alert = alert
        self._row = alert.name, digest(f"page {name}")

    def last(self) -> Snapshot | None:
        with self._alert.state.transaction(write=False) as db:
            row = db.execute(f"SELECT reading, url, changed FROM watched {_ROW}", self._row).fetchone()
        return row and Snapshot(row[0] and json.loads(zlib.decompress(row[0])), *row[1:])

    def source(self) -> Source | None:
        with self._alert.state.transaction(write=False) as db:
            row = db.execute(f"SELECT kind, content_type, body FROM watched {_ROW}", self._row).fetchone()
        return Source(row[0], row[1], zlib.decompress(row[2])) if row and row[2] else None

    def inherit(self, earlier: WatchedPage) -> None:
        """Takes over what vera 0.2.0 stored under the name that it had for this page."""
        with self._alert.state.transaction() as db:
            move = self._row[1], *earlier._row
            if db.execute(f"UPDATE OR IGNORE watched SET key = ? {_ROW} AND url IS NULL", move).rowcount:
                db.execute(f"UPDATE held SET key = ? {_ROW}", move)

    def unseen(self, entries: Iterable[str]) -> set[str]:
        with self._alert.state.transaction(write=False) as db:
            asked = "SELECT 1 FROM seen WHERE name = ? AND url_hash = ?"
            return {entry for entry in entries if not db.execute(asked, self._entry(entry)).fetchone()}

    def replace(
        self,
        last: Snapshot | None,
        url: str,
        reading: tuple[object, Source] | None,
        entries: Iterable[str],
        report: object,
    ) -> bool:
        """Stores the page and holds any report in one step, unless another run has done so since `last`."""
        columns: tuple[object, ...] = (None,) * 4
        if reading:
            lines, (kind, content_type, body) = reading
            columns = zlib.compress(json.dumps(lines).encode(), 1), kind, content_type, zlib.compress(body, 1)
        with self._alert.state.transaction() as db:
            now = db.execute(f"SELECT changed FROM watched {_ROW}", self._row).fetchone()
            if (now and now[0]) != (last and last.changed):
                return False
            db.execute(
                "REPLACE INTO watched (name, key, changed, url, reading, kind, content_type, body) "
                "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*self._row, time.time(), url, *columns),
            )
            db.executemany("REPLACE INTO seen VALUES (?, ?)", map(self._entry, entries))
            if report:
                self._alert.hold(db, None, self._row[1], report)
        return True

    def held(self) -> list[Held]:
        with self._alert.state.transaction(write=False) as db:
            return self._alert.held_under(db, "key = ?", self._row[1])

    def _entry(self, entry: str) -> tuple[str, bytes]:
        return self._alert.name, digest(f"entry {entry}")
