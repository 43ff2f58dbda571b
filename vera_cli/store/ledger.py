"""Pacing, cooldowns and monthly budgets."""

import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from vera_cli import limits
from vera_cli.errors import ProviderError, VeraError
from vera_cli.sdk.types import Rate
from vera_cli.store.config import ProviderSettings
from vera_cli.store.state import State

# Requests sent exactly one interval apart can arrive a little closer together.
_SPACING_MARGIN = 1.05
_NEVER_BILLED = ("key_rejected", "rate_limited", "quota", "unsupported")


def _gap(rate: Rate) -> float:
    return rate.seconds / rate.requests * _SPACING_MARGIN


def _head_start(rate: Rate) -> float:
    """The requests that the margin leaves unused may come at once, which spares short runs any waiting."""
    return int(rate.requests - rate.requests / _SPACING_MARGIN) * _gap(rate)


class Ledger:
    """One provider's account. Without a budget, it carries on in memory when the state file fails."""

    def __init__(
        self, state: State, provider_id: str, settings: ProviderSettings, rates: Sequence[Rate]
    ) -> None:
        self._id = provider_id
        # The table `rests` holds cooldowns. It has no column for when one began, and `slots` does.
        self._cooldown_slot = f"{provider_id} rest"
        self._settings = settings
        self._rates = {f"{provider_id} {at}" if at else provider_id: rate for at, rate in enumerate(rates)}
        self._state = state
        self.problem: str | None = None
        self._under_way = 0  # counted requests, which may yet be given back
        self._settled = threading.Condition()

    def book_slot(self, account: str, longest_wait: float) -> float:
        """Take the next moment that the rates allow, and return the seconds until then."""

        def book(db: sqlite3.Connection) -> float:
            if not self._under_way and self._budget_is_spent(db):
                raise self._no_budget()
            self._check_cooldown(db, account)
            now = time.time()
            slots = {name: self._next_slot(db, name, now) for name in self._rates}
            wait = max(0.0, *(slots[name] - _head_start(rate) - now for name, rate in self._rates.items()))
            if wait > longest_wait:
                whose = "the configured" if self._settings.request_gap else "the service's"
                message = f"{whose} rate allows the next request in {math.ceil(wait)} s"
                raise ProviderError("rate_limited", message, wait - longest_wait / 2)
            for name, slot in slots.items():
                db.execute("REPLACE INTO slots VALUES (?, ?, ?)", (name, max(slot, now + wait), now))
            return wait

        return self._update(book) if self._rates else 0.0

    @contextmanager
    def spending(self, account: str, longest_wait: float) -> Iterator[str]:
        """Count a request before it is sent, so that no crash or race passes the budget. Yields its month."""

        def count(db: sqlite3.Connection) -> str | None:
            if self._budget_is_spent(db):
                return None
            self._check_cooldown(db, account)
            month = _this_month()
            db.execute("INSERT OR IGNORE INTO usage VALUES (?, ?, 0)", (self._id, month))
            self._add_use(db, month, 1)
            return month

        give_up = time.monotonic() + longest_wait
        with self._settled:
            while not (month := self._update(count)):
                if not self._under_way or not self._settled.wait(give_up - time.monotonic()):
                    raise self._no_budget()
            self._under_way += 1
        try:
            yield month
        finally:
            with self._settled:
                self._under_way -= 1
                self._settled.notify_all()

    def record_failure(self, account: str, month: str, error: ProviderError, never_left: bool) -> None:
        """Give back a request that cannot have been billed, and begin any cooldown that was asked for."""

        def record(db: sqlite3.Connection) -> None:
            if never_left or error.kind in _NEVER_BILLED:
                self._add_use(db, month, -1)
            if error.retry_after:
                now = time.time()
                until = now + error.retry_after
                db.execute("REPLACE INTO rests VALUES (?, ?, ?, ?)", (self._id, account, error.kind, until))
                db.execute("REPLACE INTO slots VALUES (?, ?, ?)", (self._cooldown_slot, until, now))

        with suppress(VeraError):  # the provider's own failure is the one to report
            self._update(record)

    def _next_slot(self, db: sqlite3.Connection, name: str, now: float) -> float:
        # A booking from the future means that the clock was set back.
        row = db.execute("SELECT last FROM slots WHERE provider = ? AND booked <= ?", (name, now)).fetchone()
        return row[0] + _gap(self._rates[name]) if row else now

    def _add_use(self, db: sqlite3.Connection, month: str, requests: int) -> None:
        db.execute(
            "UPDATE usage SET requests = requests + ? WHERE provider = ? AND month = ?",
            (requests, self._id, month),
        )

    def _budget_is_spent(self, db: sqlite3.Connection) -> bool:
        budget = self._settings.monthly_limit
        return budget is not None and _usage(db).get(self._id, 0) >= budget

    def _no_budget(self) -> ProviderError:
        budget = self._settings.monthly_limit
        return ProviderError("quota", f"this month's budget of {budget} is spent; see monthly_limit")

    def _check_cooldown(self, db: sqlite3.Connection, account: str) -> None:
        now = time.time()
        # A cooldown that began in the future, or is longer than any can be, was taken under a wrong clock.
        cooldown = db.execute(
            "SELECT status, until FROM rests WHERE provider = ? AND account = ? AND until <= ?"
            " AND NOT EXISTS (SELECT 1 FROM slots WHERE provider = ? AND last = until AND booked > ?)",
            (self._id, account, now + limits.COOLDOWN_SECONDS, self._cooldown_slot, now),
        ).fetchone()
        if cooldown and (wait := cooldown[1] - now) > 0:
            raise ProviderError(
                cooldown[0],
                f"resting for {math.ceil(wait)} s more, as the service asked; "
                f"`vera providers verify {self._id}` ends the cooldown",
                wait,
            )

    def _update[R](self, change: Callable[[sqlite3.Connection], R]) -> R:
        try:
            with self._state.transaction() as db:
                return change(db)
        except VeraError as error:
            if error.kind != "storage":
                raise
            if self._settings.monthly_limit is not None:
                raise VeraError("storage", f"monthly_limit cannot be kept: {error}") from None
            self._state, self.problem = self._state.stand_in, error.text
        with self._state.transaction() as db:
            return change(db)


def end_cooldown(state: State, provider_id: str) -> None:
    if state.path.exists():
        with suppress(VeraError), state.transaction() as db:
            db.execute("DELETE FROM rests WHERE provider = ?", (provider_id,))


def monthly_use(state: State) -> dict[str, int]:
    if not state.path.exists():
        return {}
    with state.transaction(write=False) as db:
        return _usage(db)


def _usage(db: sqlite3.Connection) -> dict[str, int]:
    return dict(db.execute("SELECT provider, requests FROM usage WHERE month = ?", (_this_month(),)))


def _this_month() -> str:
    return time.strftime("%Y-%m", time.gmtime())
