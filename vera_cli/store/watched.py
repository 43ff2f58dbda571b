"""What the pages that an alert watches said last."""

import json
import time
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vera_cli.store.seen import Alert, Held, digest


class Snapshot(NamedTuple):
    reading: Sequence[str] | None  # None for a feed
    changed: float  # when it was stored


class WatchedPage:
    """One page under one alert. `name` stands for its address and for how it is read."""

    def __init__(self, alert: Alert, name: str) -> None:
        self._alert = alert
        self._row = alert.name, digest(f"page {name}")

    def last(self) -> Snapshot | None:
        with self._alert.state.transaction(write=False) as db:
            row = db.execute(
                "SELECT reading, changed FROM watched WHERE name = ? AND key = ?", self._row
            ).fetchone()
        return row and Snapshot(row[0] and json.loads(zlib.decompress(row[0])), row[1])

    def unseen(self, entries: Iterable[str]) -> set[str]:
        with self._alert.state.transaction(write=False) as db:
            asked = "SELECT 1 FROM seen WHERE name = ? AND url_hash = ?"
            return {entry for entry in entries if not db.execute(asked, self._entry(entry)).fetchone()}

    def replace(
        self, last: Snapshot | None, reading: Sequence[str] | None, entries: Iterable[str], report: object
    ) -> bool:
        """Stores the page and holds any report in one step, unless another run has done so since `last`."""
        packed = reading and zlib.compress(json.dumps(reading).encode(), 1)
        with self._alert.state.transaction() as db:
            now = db.execute("SELECT changed FROM watched WHERE name = ? AND key = ?", self._row).fetchone()
            if (now and now[0]) != (last and last.changed):
                return False
            db.execute("REPLACE INTO watched VALUES (?, ?, ?, ?)", (*self._row, packed, time.time()))
            db.executemany("REPLACE INTO seen VALUES (?, ?)", map(self._entry, entries))
            if report:
                self._alert.hold(db, None, self._row[1], report)
        return True

    def held(self) -> list[Held]:
        with self._alert.state.transaction(write=False) as db:
            return self._alert.held_under(db, "key = ?", self._row[1])

    def _entry(self, entry: str) -> tuple[str, bytes]:
        return self._alert.name, digest(f"entry {entry}")
