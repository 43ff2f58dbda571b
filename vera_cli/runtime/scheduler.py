"""Runs work on many items in parallel, and yields the results in input order."""

import heapq
import queue
import threading
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial

from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL
from vera_cli.runtime.spool import Spool

# Entered for the length of a wait, so that the waiting item's job can go to another group.
StepAside = Callable[[], AbstractContextManager[object]]

# How far the input is read ahead, in search of a group that is not busy.
_LOOKAHEAD_AT_FIRST, _LOOKAHEAD_PER_RESULT = 500, 20
_MOST_ITEMS_HELD = 10_000
_UNTAKEN_PER_JOB = 4
_MOST_ASIDE, _MOST_ASIDE_PER_GROUP = 256, 4  # each keeps its thread


class Scheduler[T, R]:
    """Runs `work` on each item, `jobs` at a time. It serves one run.

    A slow item holds up only its own place in the output. While one steps aside, its job goes to the earliest
    item of a `group` that is not kept waiting. With `size`, results that pile up wait on disk.
    """

    def __init__(
        self,
        work: Callable[[T, StepAside, CancelToken], R | None],
        jobs: int,
        group: Callable[[T], str] | None = None,
        size: Callable[[R], int] | None = None,
    ) -> None:
        self._work, self._group = work, group
        self._jobs = self._free_jobs = jobs
        self._lock = threading.RLock()
        self._input_wanted = threading.Condition(self._lock)
        self._job_freed = threading.Condition(self._lock)
        self._wakeups: queue.SimpleQueue[object] = queue.SimpleQueue()  # safe in a signal handler
        self._unstarted: dict[str, deque[tuple[int, T]]] = {}
        self._startable: list[tuple[int, str]] = []  # a heap of each group's first place
        self._held_back: set[str] = set()  # groups that are off the heap while they are kept waiting
        self._under_way: Counter[str] = Counter()
        self._aside: Counter[str] = Counter()
        self._returning = 0  # items that stepped aside and want a job again
        self._finished: dict[int, tuple[T, Callable[[], R | None]]] = {}
        self._spool = Spool(size)
        self._read = self._started = self._ended = self._next_place = 0
        self._consumer_waits = False

    def run(self, items: Iterable[T], stop: CancelToken) -> Generator[tuple[T, R]]:
        """Each item with its result, unless that is None. An exception is raised in its turn.

        Once `stop` is set or out of time, nothing more starts, and what has started is still yielded, with gaps.
        Closing the generator cancels what is under way.
        """
        with closing(self._spool), stop.child() as self._token:
            feeding = POOL.submit(self._feed, items)  # so that slow input never holds back finished output
            feeding.add_done_callback(self._wakeups.put)
            self._token.when_set(partial(self._wakeups.put, None))
            self._token.when_set(self._release_feeder)
            while finished := self._next_finished(feeding):
                item, outcome = finished
                if (result := outcome()) is not None:
                    yield item, result
            if feeding.done():
                feeding.result()

    def _next_finished(self, feeding: Future[None]) -> tuple[T, Callable[[], R | None]] | None:
        while True:
            if stopped := self._token.ended:
                self._token.set()  # a deadline that passes wakes nobody by itself
            with self._lock:
                if stopped and self._started == self._ended:
                    while self._next_place not in self._finished and self._next_place < self._read:
                        self._next_place += 1
                finished = self._finished.pop(self._next_place, None)
                self._next_place += bool(finished)
                self._consumer_waits = not finished
                self._start_items()
                if finished or ((stopped or feeding.done()) and self._next_place == self._read):
                    return finished
            with suppress(queue.Empty):
                self._wakeups.get(timeout=None if stopped else self._token.remaining)

    def _feed(self, items: Iterable[T]) -> None:
        for item in items:
            group = self._group(item) if self._group else ""
            with self._lock:
                waiting = self._unstarted.setdefault(group, deque())
                waiting.append((self._read, item))
                self._read += 1
                if len(waiting) == 1:
                    self._offer(group)
                self._start_items()
                self._input_wanted.wait_for(lambda: self._wants_input() or self._token.ended)
                if self._token.ended:
                    return

    def _release_feeder(self) -> None:
        with self._lock:
            self._input_wanted.notify()

    def _wants_input(self) -> bool:
        """The lookahead widens as results are taken, so a loop that is left early has used up little input."""
        lookahead = _LOOKAHEAD_AT_FIRST + _LOOKAHEAD_PER_RESULT * self._next_place if self._group else 1
        return self._read - self._started < lookahead and self._read - self._next_place < _MOST_ITEMS_HELD

    def _is_far_enough_ahead(self) -> bool:
        is_untaken = not self._consumer_waits and len(self._finished) >= _UNTAKEN_PER_JOB * self._jobs
        return is_untaken or self._spool.is_full or self._started - self._ended >= self._jobs + _MOST_ASIDE

    def _offer(self, group: str) -> None:
        heapq.heappush(self._startable, (self._unstarted[group][0][0], group))

    def _reconsider(self, group: str) -> None:
        if group in self._held_back:
            self._held_back.remove(group)
            self._offer(group)

    def _start_items(self) -> None:
        while self._startable and self._free_jobs > self._returning and not self._token.ended:
            place, group = self._startable[0]
            if place > self._next_place and self._is_far_enough_ahead():
                break
            heapq.heappop(self._startable)
            if self._under_way[group] >= self._jobs or self._aside[group] >= _MOST_ASIDE_PER_GROUP:
                self._held_back.add(group)
                continue
            _, item = self._unstarted[group].popleft()
            if self._unstarted[group]:
                self._offer(group)
            else:
                del self._unstarted[group]
            self._free_jobs -= 1
            self._started += 1
            self._under_way[group] += 1
            POOL.submit(self._run_item, place, group, item)
        if self._wants_input():
            self._input_wanted.notify()

    def _run_item(self, place: int, group: str, item: T) -> None:
        outcome: Callable[[], R | None]
        try:
            result = self._work(item, partial(self._step_aside, group), self._token)
            outcome = (lambda: None) if result is None else self._spool.keep(result)
        except BaseException as error:
            outcome = partial(_raise, error)
        with self._lock:
            self._finished[place] = item, outcome
            self._ended += 1
            _count_down(self._under_way, group)
            self._reconsider(group)
            self._free_job()
            if self._consumer_waits and (place == self._next_place or self._token.ended):
                self._wakeups.put(None)

    def _free_job(self) -> None:
        self._free_jobs += 1
        self._job_freed.notify()
        self._start_items()

    @contextmanager
    def _step_aside(self, group: str) -> Iterator[None]:
        with self._lock:
            self._aside[group] += 1
            self._free_job()
        try:
            yield
        finally:
            with self._lock:
                self._returning += 1
                self._job_freed.wait_for(lambda: self._free_jobs > 0)
                self._returning -= 1
                self._free_jobs -= 1
                _count_down(self._aside, group)
                self._reconsider(group)
                self._start_items()


def _count_down(counts: Counter[str], group: str) -> None:
    counts[group] -= 1
    if not counts[group]:
        del counts[group]


def _raise(error: BaseException) -> None:
    raise error
