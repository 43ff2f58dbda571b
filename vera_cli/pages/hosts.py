"""Rate limits: when each host may be asked for a page, from what it has accepted and refused."""

import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.pace import Pace
from vera_cli.net.urls import host_of
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.scheduler import StepAside
from vera_cli.wording import allows_more

FIRST_PAUSE_SECONDS = 0.25
_REFUSALS_TO_CLOSE = 5  # fewer may be about those pages, so they cannot close the whole host for long
_LONGEST_CLOSURE_SECONDS = 120.0
_FUTILE_SLOW_DOWNS = 3
_STEADY_REQUESTS = 12
_MEMORY_SECONDS = 30.0
_RECENT_REQUESTS = 1000


class RetryLimit(NamedTuple):
    """How long a page will wait for a host that is refusing."""

    usual: float
    if_serving: float  # for one that has served other pages, and so is only keeping to a limit


def host_name(url: str) -> str:
    """Servers on different ports of one machine are different hosts."""
    port = urlsplit(url).port
    return host_of(url) + ("" if port in (None, 80, 443) else f":{port}")


class Host:
    """The queue for one host. It grants a turn when a connection is free and the host is due a request."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[object] = deque()
        self._connections = 0
        self._paused_until = 0.0
        self._next_start = 0.0
        self._last_refusal = ""
        self._crawl_delays: list[float] = []
        self.last_served = -math.inf
        self._forget()

    def _forget(self) -> None:
        self._pace = Pace()
        self._streak = 0  # requests served since the last refusal
        self._refusals = 0  # since it last served one
        self._rounds = 0  # the same, counting once those that were under way together
        self._refusing_since = self._refused_at = -math.inf
        self._slow_downs = 0  # that were followed by a refusal all the same

    @contextmanager
    def turn(self, token: CancelToken, retry_limit: RetryLimit, step_aside: StepAside) -> Iterator[None]:
        """Holds one of the host's connections. Raises at once if the host has asked for too long a pause."""
        with self._changed:
            granted = not self._queue and not self._take_turn()
        if not granted:
            with step_aside(), token.on_set(self._wake):
                self._wait_in_queue(token, retry_limit)
        try:
            yield
        finally:
            with self._changed:
                self._connections -= 1
                self._changed.notify_all()

    @contextmanager
    def keeping_apart(self, seconds: float) -> Iterator[None]:
        """For the length of the block, requests start at least this far apart."""
        with self._changed:
            self._crawl_delays.append(seconds)
            self._next_start = max(self._next_start, self.last_served + seconds)
        try:
            yield
        finally:
            with self._changed:
                self._crawl_delays.remove(seconds)
                self._next_start = min(self._next_start, time.monotonic() + self._gap(self._pace.gap))
                self._changed.notify_all()

    def _gap(self, learnt: float) -> float:
        return max([learnt, *self._crawl_delays])

    def note_served(self, sent_at: float) -> None:
        with self._changed:
            self._pace.note_accepted(sent_at)
            self.last_served = max(self.last_served, sent_at)
            self._streak += 1
            if self._streak >= _STEADY_REQUESTS and self._slow_downs < _FUTILE_SLOW_DOWNS:
                self._slow_downs = 0
            if sent_at > self._refused_at:
                self._rounds = self._refusals = 0

    def note_refused(self, sent_at: float, refusal: str, asked_pause: float | None, max_wait: float) -> bool:
        """Pause after a 429 or 503. False if the host will by then have refused for over `max_wait`."""
        with self._changed:
            now = time.monotonic()
            self._last_refusal, self._refusals = refusal, self._refusals + 1
            if not self._rounds:
                self._refusing_since = now
                self._slow_downs += bool(self._pace.gap)
            if new_round := not self._rounds or sent_at > self._refused_at:
                self._rounds, self._refused_at, self._streak = self._rounds + 1, now, 0
            pause = asked_pause or FIRST_PAUSE_SECONDS * 2 ** min(self._rounds - 1, 5)
            hopeful = now + pause - self._refusing_since <= max_wait
            if not hopeful or self._slow_downs >= _FUTILE_SLOW_DOWNS:  # its refusals are not about the pace
                self._pace = Pace()
            elif new_round:
                self._pace.note_refused(now, pause)
            if not hopeful:
                closes = self._refusals >= _REFUSALS_TO_CLOSE
                pause = min(asked_pause or 0.0, _LONGEST_CLOSURE_SECONDS) if closes else 0.0
            self._paused_until = max(self._paused_until, now + pause)
            self._changed.notify_all()
            return hopeful

    def forget_pace(self) -> None:
        """For when the refusals prove to have been about one page."""
        with self._changed:
            self._pace = Pace()

    def _wait_in_queue(self, token: CancelToken, retry_limit: RetryLimit) -> None:
        with self._changed:
            self._queue.append(place := object())
            try:
                while not token.ended:
                    self._refuse_long_pause(token, retry_limit)
                    if not (delay := self._take_turn() if place is self._queue[0] else math.inf):
                        return
                    self._changed.wait(min(delay, token.remaining))
                raise Expired
            finally:
                self._queue.remove(place)
                self._changed.notify_all()

    def _refuse_long_pause(self, token: CancelToken, retry_limit: RetryLimit) -> None:
        may_be_serving = self.last_served > -math.inf or self._connections
        longest = min(retry_limit.if_serving if may_be_serving else retry_limit.usual, token.remaining)
        if (pause := self._paused_until - time.monotonic()) > longest:
            raise VeraError(
                "http_error",
                f"the site answered {self._last_refusal}, and asks for a wait of {math.ceil(pause)} s",
                allows_more("timeout"),
            )

    def _take_turn(self) -> float:
        """Returns 0 and takes the turn, or the seconds until there may be one."""
        now, due = time.monotonic(), max(self._paused_until, self._next_start)
        if self._connections >= limits.HOST_CONNECTIONS:
            return math.inf
        if now < due:
            return due - now
        if now > due + _MEMORY_SECONDS:
            self._forget()
        self._connections += 1
        self._next_start = now + self._gap(self._pace.next_gap(now))
        return 0.0

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()


class Hosts:
    """Every download takes its turn from here. Hosts that nobody has used for a while are forgotten."""

    def __init__(self) -> None:
        self._known: WeakValueDictionary[str, Host] = WeakValueDictionary()
        self._recent: deque[Host] = deque(maxlen=_RECENT_REQUESTS)
        self._lock = threading.Lock()

    def serving(self, url: str) -> Host:
        name = host_name(url)
        with self._lock:
            host = self._known.get(name) or self._known.setdefault(name, Host())
            self._recent.append(host)
            return host
