"""The hits that each `--new NAME` has already printed, as hashes of their addresses."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack

from vera_cli.errors import VeraError
from vera_cli.net.urls import first_identity, identity
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.store.files import Busy, locked
from vera_cli.store.state import State
from vera_cli.text import one_line

_POLL_SECONDS = 0.1


class Alert:
    """One name's memory of hits. Making it writes at once, so that broken state stops a search in time."""

    def __init__(self, state: State, name: str) -> None:
        self.name = _checked(name)
        self._state = state
        self.remember(())

    def turn(self, seconds: float, stop: CancelToken) -> AbstractContextManager[object]:
        """The lock to hold from checking hits to remembering them, unless `stop` ends the wait for it.

        A transaction would stall other names while stdout blocks.
        """
        path = self._state.path.with_name(f"alert-{hashlib.sha256(self.name.encode()).hexdigest()[:16]}")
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
                    message = f"another run is still handing over the hits of {self.name!r}"
                    raise VeraError("storage", message, "Try again when it has ended.") from None

    def has_seen(self, url: str) -> bool:
        with self._state.transaction(write=False) as db:
            found = db.execute(
                "SELECT 1 FROM seen WHERE name = ? AND url_hash IN (?, ?)",
                (self.name, _hash(url), _digest(first_identity(url))),
            )
            return found.fetchone() is not None

    def remember(self, urls: Iterable[str]) -> None:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        with self._state.transaction() as db:
            db.execute("REPLACE INTO alerts VALUES (?, ?)", (self.name, now))
            db.executemany("REPLACE INTO seen VALUES (?, ?)", [(self.name, _hash(url)) for url in urls])


def list_alerts(state: State) -> list[dict[str, object]]:
    if not state.path.exists():
        return []
    with state.transaction(write=False) as db:
        rows = db.execute(
            "SELECT name, count(url_hash), last_run FROM alerts LEFT JOIN seen USING (name) GROUP BY name"
        )
        return [{"name": name, "count": count, "last_run": last_run} for name, count, last_run in rows]


def forget_alert(state: State, name: str) -> None:
    name = _checked(name)
    with state.transaction() as db:
        db.execute("DELETE FROM seen WHERE name = ?", (name,))
        if not db.execute("DELETE FROM alerts WHERE name = ?", (name,)).rowcount:
            raise VeraError("usage", f"no alert is named {name!r}", "`vera seen list` shows the names.")


def _checked(name: str) -> str:
    if not name.strip() or one_line(name) != name.strip():
        raise VeraError("usage", "the name of an alert must be one line of text, such as rust-releases")
    return name.strip()


def _hash(url: str) -> bytes:
    """Marked, to differ from the hashes of vera 0.1.0, where that of `/` also stands for `/#/install`."""
    return _digest(f"2 {identity(url)}")


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()[:16]
