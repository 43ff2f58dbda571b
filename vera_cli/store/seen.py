"""The hits that each `--new NAME` has already printed, as hashes of their addresses."""

import hashlib
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager

from vera_cli.errors import VeraError
from vera_cli.net.urls import first_identity, identity
from vera_cli.store.files import locked, state_path
from vera_cli.store.state import STATE
from vera_cli.text import one_line


class Alert:
    def __init__(self, name: str) -> None:
        """Writes at once, so that broken state stops the search before it is billed."""
        self.name = _checked(name)
        self.remember(())

    def turn(self, seconds: float) -> AbstractContextManager[None]:
        """Held from checking to remembering. A transaction would stall other names while stdout blocks."""
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:16]
        return locked(state_path().with_name(f"alert-{digest}"), seconds)

    def has_seen(self, url: str) -> bool:
        with STATE.transaction(write=False) as db:
            found = db.execute(
                "SELECT 1 FROM seen WHERE name = ? AND url_hash IN (?, ?)",
                (self.name, _hash(url), _digest(first_identity(url))),
            )
            return found.fetchone() is not None

    def remember(self, urls: Iterable[str]) -> None:
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        with STATE.transaction() as db:
            db.execute("REPLACE INTO alerts VALUES (?, ?)", (self.name, now))
            db.executemany("REPLACE INTO seen VALUES (?, ?)", [(self.name, _hash(url)) for url in urls])


def list_alerts() -> list[dict[str, object]]:
    if not state_path().exists():
        return []
    with STATE.transaction(write=False) as db:
        rows = db.execute(
            "SELECT name, count(url_hash), last_run FROM alerts LEFT JOIN seen USING (name) GROUP BY name"
        )
        return [{"name": name, "count": count, "last_run": last_run} for name, count, last_run in rows]


def forget_alert(name: str) -> None:
    name = _checked(name)
    with STATE.transaction() as db:
        db.execute("DELETE FROM seen WHERE name = ?", (name,))
        if not db.execute("DELETE FROM alerts WHERE name = ?", (name,)).rowcount:
            raise VeraError("usage", f"no alert is named {name!r}. `vera seen list` shows the names.")


def _checked(name: str) -> str:
    if not name.strip() or one_line(name) != name.strip():
        raise VeraError("usage", "the name of an alert must be one line of text, such as rust-releases")
    return name.strip()


def _hash(url: str) -> bytes:
    """Marked, to differ from the hashes of vera 0.1.0, where that of `/` also stands for `/#/install`."""
    return _digest(f"2 {identity(url)}")


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode()).digest()[:16]
