"""What each alert has seen, what waits for delivery, and what the pages that it watches said last."""

import hashlib
import json
import time
import zlib
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from sqlite3 import Connection
from typing import Any, NamedTuple

from vera_cli.errors import VeraError
from vera_cli.net.urls import first_identity, identity
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.store.files import Busy, locked
from vera_cli.store.state import State
from vera_cli.text import one_line

_POLL_SECONDS = 0.1
_ROW = "WHERE name = ? AND key = ?"


class Held(NamedTuple):
    """A hit, or a page's change, that is stored until it is delivered."""

    id: int
    topic: str | None  # a hit's query
    key: bytes
    report: dict[str, Any]


class Alert:
    """One name's memory. Making it writes at once, so that broken state stops a search in time."""

    def __init__(self, state: State, name: str) -> None:
        self.name = _checked(name)
        self.state = state
        self.remember(())
        with state.transaction(write=False) as db:
            self._last_held_before = db.execute("SELECT max(id) FROM held").fetchone()[0] or 0

    def turn(self, seconds: float, stop: CancelToken) -> AbstractContextManager[object]:
        """The lock to hold from checking hits to remembering them, unless `stop` ends the wait for it.

        A transaction would stall other names while stdout blocks.
        """
        path = self.state.path.with_name(f"alert-{hashlib.sha256(self.name.encode()).hexdigest()[:16]}")
        give_up, turn = time.monotonic() + seconds, ExitStack()
        while True:
            stopping = stop.is_set()
            try:
                turn.enter_context(locked(path, 0 if stopping else _POLL_SECONDS))
                return turn
            except Busy:
                if stopping:  # better that two runs print a hit than that an answer is lost
                    return turn
                if time.monotonic() > give_up:
                    message = f"another run is still handing over the news of {self.name!r}"
                    raise Busy("storage", message, "What this one found is kept for the next.") from None

    def has_seen(self, url: str) -> bool:
        with self.state.transaction(write=False) as db:
            return self._has_seen(db, url)

    def has_seen_any(self) -> bool:
        with self.state.transaction(write=False) as db:
            return bool(db.execute("SELECT 1 FROM seen WHERE name = ? LIMIT 1", (self.name,)).fetchone())

    def remember(self, urls: Iterable[str], delivered: Iterable[Held] = ()) -> None:
        """Marks these hits as seen, and drops what was held of them and of `delivered`."""
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        keys = [(self.name, _hash(url)) for url in urls]
        with self.state.transaction() as db:
            db.execute("REPLACE INTO alerts VALUES (?, ?)", (self.name, now))
            db.executemany("REPLACE INTO seen VALUES (?, ?)", keys)
            db.executemany("DELETE FROM held WHERE name = ? AND key = ?", keys)
            db.executemany("DELETE FROM held WHERE id = ?", [(held.id,) for held in delivered])

    def hold_hits(self, query: str, reports: Mapping[str, object]) -> None:
        """Stores the report of each URL that is neither seen nor held."""
        with self.state.transaction() as db:
            for url, report in reports.items():
                if not (self._has_seen(db, url) or self.held_under(db, "key = ?", _hash(url))):
                    self.hold(db, query, _hash(url), report)

    def held_hits(self, query: str) -> list[Held]:
        with self.state.transaction(write=False) as db:
            return self.held_under(db, "topic = ?", query)

    def hits_left_by_earlier_runs(self) -> list[Held]:
        with self.state.transaction(write=False) as db:
            return self.held_under(db, "topic IS NOT NULL AND id <= ?", self._last_held_before)

    def pages_left_by_earlier_runs(self) -> list[Held]:
        with self.state.transaction(write=False) as db:
            return self.held_under(db, "topic IS NULL AND id <= ?", self._last_held_before)

    def hold(self, db: Connection, topic: str | None, key: bytes, report: object) -> None:
        db.execute("INSERT INTO held VALUES (NULL, ?, ?, ?, ?)", (self.name, topic, key, json.dumps(report)))

    def held_under(self, db: Connection, condition: str, value: object) -> list[Held]:
        rows = db.execute(
            f"SELECT id, topic, key, report FROM held WHERE name = ? AND {condition} ORDER BY id",
            (self.name, value),
        )
        return [Held(number, topic, key, json.loads(report)) for number, topic, key, report in rows]

    def round(self) -> str | None:
        with self.state.transaction(write=False) as db:
            rows = db.execute("SELECT done FROM rounds WHERE name = ?", (self.name,))
            return next((done for (done,) in rows), None)

    def note_round(self, done: str | None) -> None:
        with self.state.transaction() as db:
            db.execute("REPLACE INTO rounds VALUES (?, ?)", (self.name, done))

    def _has_seen(self, db: Connection, url: str) -> bool:
        found = db.execute(
            "SELECT 1 FROM seen WHERE name = ? AND url_hash IN (?, ?)",
            (self.name, _hash(url), digest(first_identity(url))),
        )
        return found.fetchone() is not None


def list_alerts(state: State) -> list[dict[str, object]]:
    if not state.path.exists():
        return []
    counts = ", ".join(
        f"(SELECT count(*) FROM {table} WHERE name = alerts.name)" for table in ("seen", "watched", "held")
    )
    with state.transaction(write=False) as db:
        rows = db.execute(f"SELECT name, {counts}, last_run FROM alerts ORDER BY name")
        return [
            dict(zip(("name", "count", "pages", "undelivered", "last_run"), row, strict=True)) for row in rows
        ]


def forget_alert(state: State, name: str) -> None:
    name = _checked(name)
    with state.transaction() as db:
        for table in ("seen", "held", "watched", "rounds"):
            db.execute(f"DELETE FROM {table} WHERE name = ?", (name,))
        if not db.execute("DELETE FROM alerts WHERE name = ?", (name,)).rowcount:
            raise VeraError("usage", f"no alert is named {name!r}", "`vera seen list` shows the names.")


def _checked(name: str) -> str:
    if not name.strip() or one_line(name) != name.strip():
        raise VeraError("usage", "the name of an alert must be one line of text, such as rust-releases")
    return name.strip()


def _hash(url: str) -> bytes:
    """Marked, to differ from the hashes of vera 0.1.0, where that of `/` also stands for `/#/install`."""
    return digest(f"2 {identity(url)}")


def digest(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="replace")).digest()[:16]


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
