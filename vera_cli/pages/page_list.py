"""Works through a list of pages in parallel, in such a way that a busy host holds up no other."""

import heapq
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from vera_cli import limits
from vera_cli.errors import VeraError, describe
from vera_cli.pages.hosts import StepAside
from vera_cli.pages.page import Page
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL
from vera_cli.text import one_line

# How far the work may run ahead of the output, which keeps the input's order.
_NAMES_AHEAD_AT_FIRST, _NAMES_AHEAD_FOR_EACH_PAGE, _NAMES_AHEAD = 500, 20, 10_000
_UNTAKEN_PER_JOB = 4
_CHARS_AHEAD = 32 * limits.MIB
_MOST_UNDER_WAY = 4 * limits.MAX_JOBS  # each has a thread, also while it waits for its host


class PageList[T]:
    """Runs `read` on each name, `jobs` at a time.

    A page that is waiting for its host steps aside, and its job goes to the earliest page of another `group`.
    """

    def __init__(
        self, read: Callable[[T, StepAside, CancelToken], Page], group: Callable[[T], str] | None, jobs: int
    ) -> None:
        self._read = read
        self._group = group
        self._jobs = self._free_jobs = jobs
        self._changed = threading.Condition()
        self._unstarted: dict[str, deque[tuple[int, T]]] = {}
        self._startable: list[tuple[int, str]] = []  # a heap of each group's first place, if it has room
        self._under_way: Counter[str] = Counter()
        self._returning = 0  # pages that stepped aside and want a job again
        self._finished: dict[int, tuple[T, Page]] = {}
        self._held_chars = 0
        self._taken = self._yielded = 0

    def run(self, names: Iterable[T], parent: CancelToken) -> Generator[tuple[T, Page]]:
        """Each name with its page. Leaving the loop early cancels what is under way.

        When the time of `parent` runs out, the pages that are finished still come, with gaps between them.
        """
        with parent.child() as self._token:
            feeding = POOL.submit(self._feed, names)  # so that slow input never holds back finished output
            feeding.add_done_callback(lambda _: self._wake())
            self._token.when_set(self._wake)
            while finished := self._next_page(feeding):
                yield finished
            if not parent.remaining:
                with self._changed:
                    behind_a_gap = sorted(self._finished)
                yield from map(self._finished.pop, behind_a_gap)
            if feeding.done():
                feeding.result()

    def _feed(self, names: Iterable[T]) -> None:
        for name in names:
            group = self._group(name) if self._group else ""
            with self._changed:
                self._changed.wait_for(lambda: self._wants_input() or self._token.ended)
                if self._token.ended:
                    return
                waiting = self._unstarted.setdefault(group, deque())
                waiting.append((self._taken, name))
                self._taken += 1
                if len(waiting) == 1:
                    self._offer(group)
                self._start_pages()

    def _wants_input(self) -> bool:
        """The window widens as pages are taken, so a loop that is left early has used up little input."""
        window = min(_NAMES_AHEAD_AT_FIRST + _NAMES_AHEAD_FOR_EACH_PAGE * self._yielded, _NAMES_AHEAD)
        return self._taken - self._yielded < window

    def _is_far_enough_ahead(self) -> bool:
        reader_is_behind = (
            self._yielded in self._finished and len(self._finished) >= _UNTAKEN_PER_JOB * self._jobs
        )
        return (
            reader_is_behind or self._held_chars > _CHARS_AHEAD or self._under_way.total() >= _MOST_UNDER_WAY
        )

    def _next_page(self, feeding: Future[None]) -> tuple[T, Page] | None:
        with self._changed:
            while self._yielded not in self._finished or self._token.ended:
                if self._token.ended or (feeding.done() and self._yielded == self._taken):
                    return None
                self._changed.wait()
            name, page = self._finished.pop(self._yielded)
            self._yielded += 1
            self._held_chars -= _size(page)
            self._start_pages()
            return name, page

    def _offer(self, group: str) -> None:
        if group in self._unstarted and self._under_way[group] < self._jobs:
            heapq.heappush(self._startable, (self._unstarted[group][0][0], group))

    def _start_pages(self) -> None:
        while self._startable and self._free_jobs > self._returning and not self._token.ended:
            place, group = self._startable[0]
            if place >= self._yielded + self._jobs and self._is_far_enough_ahead():  # the next few always go
                break
            heapq.heappop(self._startable)
            _, name = self._unstarted[group].popleft()
            if not self._unstarted[group]:
                del self._unstarted[group]
            self._free_jobs -= 1
            self._under_way[group] += 1
            self._offer(group)
            POOL.submit(self._work, place, group, name)
        self._changed.notify_all()

    def _work(self, place: int, group: str, name: T) -> None:
        try:
            page = self._read(name, self._step_aside, self._token)
        except Exception as error:  # the output would wait for this place for ever
            page = Page("-", error=VeraError("unreadable", one_line(describe(error))))
        with self._changed:
            if not self._token.ended:  # or a failure, or a part that is missing, is only about the stop
                self._finished[place] = name, page
            self._held_chars += _size(page)
            self._free_jobs += 1
            self._under_way -= Counter([group])  # which also drops a count of 0
            if self._under_way[group] == self._jobs - 1:
                self._offer(group)
            self._start_pages()

    @contextmanager
    def _step_aside(self) -> Iterator[None]:
        with self._changed:
            self._free_jobs += 1
            self._start_pages()
        try:
            yield
        finally:
            with self._changed:
                self._returning += 1
                self._changed.wait_for(lambda: self._free_jobs > 0)
                self._returning -= 1
                self._free_jobs -= 1

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()


def _size(page: Page) -> int:
    return len(page.content or "")
