"""Tells a provider that is down from one that fails now and then, so that a batch can set it aside."""

import math
import threading
import time

from vera_cli.search.results import Attempt

_SIGNS_OF_OUTAGE = ("timeout", "network", "service_error", "blocked")
_FAILURES_IN_A_ROW = 3
_FIRST_BREAK_SECONDS = 2.0
_LONGEST_BREAK_SECONDS = 300.0


class CircuitBreaker:
    """A provider that keeps failing is set aside. One query tries it after each break, and breaks double."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._failures = 0
        self._last_failure: Attempt | None = None
        self._answered_at = -math.inf  # when the latest request that it answered was sent
        self._break = _FIRST_BREAK_SECONDS
        self._back_at = 0.0

    def excuse(self) -> Attempt | None:
        """What to report in place of asking the provider, or None if this query should ask it."""
        with self._lock:
            failure, now = self._last_failure, time.monotonic()
            if not failure or self._failures < _FAILURES_IN_A_ROW:
                return None
            if now < self._back_at:
                return Attempt(
                    failure.provider, failure.status, f"set aside for now after: {failure.message}"
                )
            self._break = min(2 * self._break, _LONGEST_BREAK_SECONDS)
            self._back_at = now + self._break
            return None

    def note(self, attempt: Attempt, sent_at: float) -> None:
        with self._lock:
            if attempt.status == "ok":
                self._failures, self._break = 0, _FIRST_BREAK_SECONDS
                self._answered_at = max(self._answered_at, sent_at)
            # If it has answered a later request, the fault was this query's.
            elif (
                attempt.status in _SIGNS_OF_OUTAGE
                and not attempt.asks_to_wait
                and sent_at > self._answered_at
            ):
                self._failures += 1
                self._last_failure = attempt
                self._back_at = time.monotonic() + self._break
