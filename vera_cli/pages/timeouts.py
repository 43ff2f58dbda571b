"""The time that one page may take to download, and to be read."""

import time
from collections.abc import Callable

from vera_cli import limits
from vera_cli.pages.document import Document, is_slow_to_read
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.pool import POOL


def reading_seconds(document: Document, timeout: float | None) -> float:
    return timeout or (limits.LARGE_PAGE_SECONDS if is_slow_to_read(document) else limits.PAGE_SECONDS)


class DownloadTimeout:
    """A download's clock, which runs during its requests and its own pauses, and not while it is in a queue.

    A `timeout` is kept to. Without one, the time starts again whenever enough has arrived, up to a limit.
    """

    def __init__(self, timeout: float | None) -> None:
        self.usual = timeout or limits.PAGE_SECONDS
        self.granted = self.usual
        self._most = timeout or limits.LARGE_PAGE_SECONDS
        self._spent = 0.0
        self._running_since: float | None = None
        self._unrewarded_bytes = 0

    @property
    def remaining(self) -> float:
        return max(0.0, self.granted - self._elapsed)

    @property
    def _elapsed(self) -> float:
        since = self._running_since
        return self._spent + (0.0 if since is None else time.monotonic() - since)

    def note_arrival(self, size: int) -> None:
        self._unrewarded_bytes += size
        if self._unrewarded_bytes >= limits.PROGRESS_BYTES:
            self._unrewarded_bytes = 0
            self.granted = min(self._elapsed + self.usual, self._most)

    def spend(self, seconds: float) -> None:
        self._spent += seconds

    def run[R](self, work: Callable[[CancelToken], R], parent: CancelToken) -> R:
        """Run `work` in the pool, on the clock, or raise `Expired`."""
        self._running_since = time.monotonic()
        try:
            with parent.child(self._most - self._spent) as token:
                future = POOL.submit(work, token)
                while True:
                    try:
                        with token.child(self.remaining) as waiting:
                            return waiting.result(future)
                    except Expired:
                        if token.ended or not self.remaining:
                            raise
        finally:
            self._spent, self._running_since = self._elapsed, None
