"""The tokens that put work in the thread pool under a wall-clock deadline.

A thread cannot be killed. When time is up the caller stops waiting, and the token's callbacks close the
sockets and kill the processes that the work was using. What is still stuck is never joined.
"""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress

from vera_cli.runtime.pool import POOL

# A loop that was left open is cleaned up as the interpreter ends, when a frozen thread may hold any lock.
_threads_are_frozen = sys.is_finalizing


class Expired(Exception):
    """The token was set before the work ended."""


class CancelToken(threading.Event):
    """An event that is set when its work is cancelled or runs out of time."""

    def __init__(self, seconds: float = math.inf) -> None:
        super().__init__()
        self._deadline = time.monotonic() + seconds
        self._callbacks: list[Callable[[], object]] = []
        self._guard = threading.RLock()

    @property
    def remaining(self) -> float:
        return min(max(0.0, self._deadline - time.monotonic()), threading.TIMEOUT_MAX)

    @property
    def ended(self) -> bool:
        return self.is_set() or not self.remaining

    def set(self) -> None:
        if _threads_are_frozen():
            return
        with self._guard:
            super().set()
            while self._callbacks:
                self._callbacks.pop()()

    def expire(self) -> None:
        """Set it, as having run out of time."""
        self._deadline = time.monotonic()
        self.set()

    def when_set(self, callback: Callable[[], object]) -> None:
        with self._guard:
            if self.is_set():
                callback()
            else:
                self._callbacks.append(callback)

    @contextmanager
    def on_set(self, callback: Callable[[], object]) -> Iterator[None]:
        """Like `when_set`, for the length of a block."""
        self.when_set(callback)
        try:
            yield
        finally:
            if not _threads_are_frozen():
                with self._guard, suppress(ValueError):
                    self._callbacks.remove(callback)

    @contextmanager
    def child(self, seconds: float = math.inf) -> Iterator[CancelToken]:
        """A token that is set with this one, and at the latest when the block ends."""
        child = CancelToken(seconds)
        child._deadline = min(child._deadline, self._deadline)
        with self.on_set(child.set):
            try:
                yield child
            finally:
                child.set()

    def run[R](self, work: Callable[[], R]) -> R:
        """Run `work` in the pool and wait for it, or raise `Expired`."""
        if self.ended:
            raise Expired
        return self.result(POOL.submit(work))

    def result[R](self, future: Future[R]) -> R:
        woken = threading.Event()
        future.add_done_callback(lambda _: woken.set())
        with self.on_set(woken.set):
            woken.wait(self.remaining)
        # An error that comes this late is only the echo of a closed socket or a killed process.
        if not future.done() or (self.ended and future.exception()):
            raise Expired
        return future.result()


class Clock:
    """The time that a piece of work has left. Unlike a token's deadline, it can stand still."""

    def __init__(self, seconds: float, stop: CancelToken) -> None:
        self._ends_at = time.monotonic() + seconds
        self._stop = stop
        self._holders = 0
        self._still_since = 0.0
        self._lock = threading.Lock()

    @property
    def remaining(self) -> float:
        with self._lock:
            return max(0.0, self._ends_at - (self._still_since if self._holders else time.monotonic()))

    @contextmanager
    def standing_still(self) -> Iterator[None]:
        """Blocks that overlap count once."""
        with self._lock:
            if not self._holders:
                self._still_since = time.monotonic()
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._ends_at += time.monotonic() - self._still_since

    def wait(self, seconds: float, token: CancelToken) -> bool:
        """Wait off the clock, unless `token` or `stop` cuts that short. Returns whether to go on."""
        if seconds:
            with self.standing_still(), token.child() as waiting, self._stop.on_set(waiting.set):
                waiting.wait(seconds)
        return bool(self.remaining) and not (token.ended or self._stop.is_set())

    @contextmanager
    def token(self) -> Iterator[CancelToken]:
        """A token that is set with `stop`, and expires when this clock runs out."""

        def watch() -> None:
            while not token.wait(self.remaining):
                if not self.remaining:
                    token.expire()

        with self._stop.child() as token:
            POOL.submit(watch)
            yield token
