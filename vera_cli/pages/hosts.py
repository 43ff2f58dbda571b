"""The scheduler of hosts: when each may be asked for a page, from what it has accepted and refused."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.pace import Pace
from vera_cli.net.urls import host_of
from vera_cli.runtime.cancellation import CancelToken, Expired

# Entered for the length of a wait, so that a list can give the waiting page's job to another host.
StepAside = Callable[[], AbstractContextManager[object]]

FIRST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 600.0
_MEMORY_SECONDS = 30.0
_RECENT_REQUESTS = 1000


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
        self._pace = Pace()
        self._refusals = 0  # in a row; requests that were under way together count once
        self._first_refusal = self._last_refusal = -math.inf
        self.last_served = -math.inf

    @contextmanager
    def turn(self, token: CancelToken, longest_pause: float, step_aside: StepAside) -> Iterator[None]:
        """Holds one of the host's connections. Raises at once if the host has asked for a longer pause."""
        with self._changed:
            granted = not self._queue and not self._take_turn()
        if not granted:
            with step_aside(), token.on_set(self._wake):
                self._wait_in_queue(token, longest_pause)
        try:
            yield
        finally:
            with self._changed:
                self._connections -= 1
                self._changed.notify_all()

    def note_served(self, sent_at: float) -> None:
        with self._changed:
            self._pace.note_accepted(sent_at)
            self.last_served = max(self.last_served, sent_at)
            if sent_at > self._last_refusal:
                self._refusals = 0

    def note_refused(self, sent_at: float, asked_pause: float | None, patience: float) -> bool:
        """Slow down after a 429 or 503. False if the host will by then have refused for over `patience`."""
        with self._changed:
            now, alone = time.monotonic(), not self._refusals
            if alone:
                self._first_refusal = now
            if new_refusal := alone or sent_at > self._last_refusal:
                self._refusals += 1
                self._last_refusal = now
            pause = asked_pause or FIRST_PAUSE_SECONDS * 2 ** min(self._refusals - 1, 5)
            if hopeful := now + pause - self._first_refusal <= patience:
                if new_refusal:
                    self._pace.note_refused(now)
            else:
                # Going slowly has not helped. And one page alone cannot close its host for long.
                self._pace = Pace()
                pause = 0.0 if alone else min(asked_pause or 0.0, _LONGEST_PAUSE_SECONDS)
            self._paused_until = max(self._paused_until, now + pause)
            self._changed.notify_all()
            return hopeful

    def forget_pace(self) -> None:
        """For when the refusals prove to have been about one page."""
        with self._changed:
            self._pace = Pace()

    def _wait_in_queue(self, token: CancelToken, longest_pause: float) -> None:
        with self._changed:
            self._queue.append(place := object())
            try:
                while not token.ended:
                    if (pause := self._paused_until - time.monotonic()) > min(longest_pause, token.remaining):
                        raise VeraError(
                            "http_error",
                            f"the site has asked for no requests in the next {math.ceil(pause)} s",
                        )
                    if not (delay := self._take_turn() if place is self._queue[0] else math.inf):
                        return
                    self._changed.wait(min(delay, token.remaining))
                raise Expired
            finally:
                self._queue.remove(place)
                self._changed.notify_all()

    def _take_turn(self) -> float:
        """Returns 0 and takes the turn, or the seconds until there may be one."""
        now, due = time.monotonic(), max(self._paused_until, self._next_start)
        if self._connections >= limits.HOST_CONNECTIONS:
            return math.inf
        if now < due:
            return due - now
        if now > due + _MEMORY_SECONDS:
            self._pace, self._refusals = Pace(), 0
        self._connections += 1
        self._next_start = now + self._pace.next_gap(now)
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
