"""When a batch may send its next request to a provider that has told it to wait or to go away."""

import math
import threading
import time
from collections.abc import Callable

from vera_cli import limits
from vera_cli.net.pace import Pace
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.results import Attempt

MOST_REFUSALS = 7  # in a row; with pauses that double from a second, this outlasts a limit per minute
_CLOSED_SECONDS = 60.0
_LONG_PAUSE_SECONDS = 10


class Throttle:
    """Hands out turns at one provider. It is in one of three states.

    Open: turns come at the pace that the service has accepted.
    Paused, after a refusal: queries may wait for the next turn.
    Closed, when waiting would not help: queries get an excuse at once.
    """

    def __init__(self, announce: Callable[[str], object]) -> None:
        self.next_turn_at = 0.0
        self._announce = announce
        self._announced = False
        self._changed = threading.Condition()
        self._waiting: dict[int, int] = {}  # the position of each waiting query, and how often it was refused
        self._pace = Pace()
        self._refusals = 0  # in a row
        self._refused_at = -math.inf
        self._first_refused = 0  # the position of the query that began the row
        self._excuse: Attempt | None = None
        self._closed_until = 0.0

    def excuse(self) -> Attempt | None:
        """What to report in place of asking the provider, while it is closed."""
        return self._excuse if time.monotonic() < self._closed_until else None

    def take_free_turn(self) -> bool:
        """Take a turn if there is one now that no waiting query has a claim to."""
        with self._changed:
            return not (self._pace.gap and self._waiting) and not self._take_turn()

    def wait_for_turn(self, position: int, refusals: int, stop: CancelToken) -> None:
        """Returns with the turn taken, or when the provider closes, or when `stop` is set."""
        with stop.on_set(self._wake_all), self._changed:
            self._waiting[position] = refusals
            while not (self.excuse() or stop.is_set()):
                delay = self._take_turn() if position == self._next_in_line() else None
                if delay == 0:
                    break
                self._changed.wait(delay)
            del self._waiting[position]
            self._changed.notify_all()

    def note(self, attempt: Attempt, position: int, sent_at: float) -> None:
        """Learn from what came of a turn."""
        long_pause = None
        with self._changed:
            if attempt.status in ("key_rejected", "quota"):
                self._close(attempt, math.inf)
            elif attempt.asks_to_wait:
                pause = self._pause(attempt, position, sent_at)
                if pause > _LONG_PAUSE_SECONDS and not (self._announced or self.excuse()):
                    self._announced, long_pause = True, pause
            elif attempt.sent:
                self._pace.note_accepted(sent_at)
                if sent_at > self._refused_at:
                    self._refusals = 0
            self._changed.notify_all()
        if long_pause:  # outside the lock, since it may block
            self._announce(f"waiting {long_pause:.0f} s for {attempt}")

    def _next_in_line(self) -> int:
        """The earliest query, since the output waits for it. But the refusals may be due to that query."""
        return min(self._waiting, key=lambda at: (self._waiting[at] if self._refusals else 0, at))

    def _take_turn(self) -> float:
        """Returns 0 and takes the turn, or the seconds until the next one."""
        now = time.monotonic()
        if now < self.next_turn_at:
            return self.next_turn_at - now
        self.next_turn_at = now + self._pace.next_gap(now)
        return 0.0

    def _pause(self, attempt: Attempt, position: int, sent_at: float) -> float:
        now = time.monotonic()
        pause = attempt.retry_after or 0.0
        if attempt.sent and sent_at > self._refused_at:  # requests already under way are the same refusal
            if not self._refusals:
                self._first_refused = position
            first_pause = min(pause or 1, 1)
            pause = max(pause, first_pause * 2 ** min(self._refusals, MOST_REFUSALS - 2))
            self._refusals, self._refused_at = self._refusals + 1, now
            if attempt.status == "rate_limited":
                self._pace.note_refused(now, pause)
            if self._refusals >= MOST_REFUSALS and position != self._first_refused:
                self._close(attempt, max(pause, _CLOSED_SECONDS))
        if pause > limits.BATCH_WAIT_SECONDS:
            self._close(attempt, pause)
        self.next_turn_at = max(self.next_turn_at, now + pause)
        return pause

    def _close(self, attempt: Attempt, seconds: float) -> None:
        if (until := time.monotonic() + seconds) > self._closed_until:
            how = "dropped for the rest of this run" if seconds == math.inf else "set aside for now"
            self._excuse = Attempt(attempt.provider, attempt.status, f"{how} after: {attempt.message}")
            self._closed_until = until

    def _wake_all(self) -> None:
        with self._changed:
            self._changed.notify_all()
