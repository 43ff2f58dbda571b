"""Runs work on many items in parallel, and yields the results in input order."""

import heapq
import math
import pickle
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from typing import IO

from vera_cli import limits
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL

# Entered for the length of a wait, so that the waiting item's job can go to another group.
StepAside = Callable[[], AbstractContextManager[object]]

# How far the input is read ahead, in search of a group that is not busy.
_LOOKAHEAD_AT_FIRST, _LOOKAHEAD_PER_RESULT = 500, 20
_MOST_ITEMS_HELD = 10_000
_UNTAKEN_PER_JOB = 4
_MOST_ASIDE = 256  # each keeps its thread
_FIRST_WIDTH = 8

type _Finished[T, R] = tuple[T, Callable[[], R | None]]
_MEMORY_BYTES = 8 * limits.MIB


class _WaitQueue[T]:
    """Items that wait for the same thing. More may be under way only as long as none has to step aside."""

    def __init__(self, name: str, width: int) -> None:
        self.name = name
        self.width = width
        self.unstarted: deque[tuple[int, T]] = deque()
        self.under_way = self.aside = 0
        self.is_offered = False


class Scheduler[T, R]:
    """Runs `work` on each item, `jobs` at a time. It serves one run.

    A slow item holds up only its own place in the output. While one steps aside, its job goes to the earliest
    item of a `group` that is not kept waiting. With `size`, results that pile up wait on disk. With
    `overtake_after`, an item that keeps the output waiting for so many seconds, with jobs idle, comes late.
    """

    def __init__(
        self,
        work: Callable[[T, StepAside, CancelToken], R | None],
        jobs: int,
        group: Callable[[T], str] | None = None,
        size: Callable[[R], int] | None = None,
        overtake_after: float = math.inf,
    ) -> None:
        self._work, self._group, self._overtake_after = work, group, overtake_after
        self._jobs = self._free_jobs = jobs
        self._lock = threading.RLock()
        self._input_wanted = threading.Condition(self._lock)
        self._job_freed = threading.Condition(self._lock)
        self._wakeups: queue.SimpleQueue[object] = queue.SimpleQueue()  # safe in a signal handler
        self._groups: dict[str, _WaitQueue[T]] = {}
        self._startable: list[tuple[int, _WaitQueue[T]]] = []  # a heap of each group's first place
        self._returning = 0  # items that stepped aside and want a job again
        self._finished: dict[int, _Finished[T, R]] = {}
        self._late: deque[_Finished[T, R]] = deque()
        self._spool = Spool(size)
        self._read = self._started = self._ended = self._next_place = 0
        self._consumer_waits = False

    def run(self, items: Iterable[T], stop: CancelToken) -> Generator[tuple[T, R]]:
        """Each item with its result, unless that is None. An exception is raised in its turn.

        Once `stop` is set or out of time, nothing more starts, and what has started is still yielded, with
        gaps. Closing the generator cancels what is under way.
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

    def _next_finished(self, feeding: Future[None]) -> _Finished[T, R] | None:
        overdue_at = time.monotonic() + self._overtake_after
        while True:
            if stopped := self._token.ended:
                self._token.set()  # a deadline that passes wakes nobody by itself
            with self._lock:
                is_idle = self._started == self._ended
                has_idle_job = self._started == self._read and self._free_jobs > 0
                may_skip = (stopped and is_idle) or (has_idle_job and time.monotonic() >= overdue_at)
                while may_skip and self._finished and self._next_place not in self._finished:
                    self._next_place += 1
                if finished := self._finished.pop(self._next_place, None):
                    self._next_place += 1
                elif self._late:
                    finished = self._late.popleft()
                self._consumer_waits = not finished
                self._start_items()
                if finished or (is_idle and (stopped or (feeding.done() and self._ended == self._read))):
                    return finished
            with suppress(queue.Empty):
                seconds = threading.TIMEOUT_MAX if stopped else self._token.remaining
                self._wakeups.get(timeout=min(seconds, self._overtake_after / 4))

    def _feed(self, items: Iterable[T]) -> None:
        for item in items:
            name = self._group(item) if self._group else ""
            with self._lock:
                if not (group := self._groups.get(name)):
                    group = self._groups[name] = _WaitQueue(name, _FIRST_WIDTH if self._group else self._jobs)
                group.unstarted.append((self._read, item))
                self._read += 1
                self._offer(group)
                self._start_items()
                self._input_wanted.wait_for(lambda: self._wants_input() or self._token.ended)
                if self._token.ended:
                    return

    def _release_feeder(self) -> None:
        with self._lock:
            self._input_wanted.notify()

    def _wants_input(self) -> bool:
        """The lookahead widens with the output, so a loop that is left early has used up little input."""
        lookahead = _LOOKAHEAD_AT_FIRST + _LOOKAHEAD_PER_RESULT * self._next_place if self._group else 1
        return self._read - self._started < lookahead and self._read - self._next_place < _MOST_ITEMS_HELD

    def _is_far_enough_ahead(self) -> bool:
        is_untaken = not self._consumer_waits and len(self._finished) >= _UNTAKEN_PER_JOB * self._jobs
        return is_untaken or self._spool.is_full or self._started - self._ended >= self._jobs + _MOST_ASIDE

    def _offer(self, group: _WaitQueue[T]) -> None:
        if group.unstarted and not group.is_offered and group.under_way < min(group.width, self._jobs):
            group.is_offered = True
            heapq.heappush(self._startable, (group.unstarted[0][0], group))

    def _start_items(self) -> None:
        while self._startable and self._free_jobs > self._returning and not self._token.ended:
            if self._startable[0][0] > self._next_place and self._is_far_enough_ahead():
                break
            _, group = heapq.heappop(self._startable)
            POOL.submit(self._run_item, group, *group.unstarted.popleft())
            self._free_jobs -= 1
            self._started += 1
            group.under_way += 1
            group.is_offered = False
            self._offer(group)
        if self._wants_input():
            self._input_wanted.notify()

    def _run_item(self, group: _WaitQueue[T], place: int, item: T) -> None:
        outcome: Callable[[], R | None]
        try:
            result = self._work(item, partial(self._step_aside, group), self._token)
            outcome = (lambda: None) if result is None else self._spool.keep(result)
        except BaseException as error:
            outcome = partial(_raise, error)
        with self._lock:
            if place < self._next_place:
                self._late.append((item, outcome))
            else:
                self._finished[place] = item, outcome
            self._ended += 1
            self._leave(group)
            self._free_job()
            if self._consumer_waits and (place <= self._next_place or self._token.ended):
                self._wakeups.put(None)

    def _leave(self, group: _WaitQueue[T]) -> None:
        group.under_way -= 1
        if self._group:
            group.width = max(_FIRST_WIDTH, min(group.width + (-1 if group.aside else 1), self._jobs))
        if not group.under_way and not group.unstarted:
            del self._groups[group.name]
        self._offer(group)

    def _free_job(self) -> None:
        self._free_jobs += 1
        self._job_freed.notify()
        self._start_items()

    @contextmanager
    def _step_aside(self, group: _WaitQueue[T]) -> Iterator[None]:
        with self._lock:
            group.aside += 1
            self._free_job()
        try:
            yield
        finally:
            with self._lock:
                self._returning += 1
                self._job_freed.wait_for(lambda: self._free_jobs > 0)
                self._returning -= 1
                self._free_jobs -= 1
                group.aside -= 1
                self._start_items()


def _raise(error: BaseException) -> None:
    raise error


class Spool[R]:
    """Any thread may use it. Without `size`, everything stays in memory."""

    def __init__(self, size: Callable[[R], int] | None) -> None:
        self._size = size
        self._bytes_in_memory = self._on_disk = 0
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        """Only if the disk would not take a result."""
        return self._bytes_in_memory > _MEMORY_BYTES

    def keep(self, result: R) -> Callable[[], R]:
        """Returns the function that takes it out again, once."""
        size = self._size(result) if self._size else 0
        with self._lock:
            if self._bytes_in_memory + size > _MEMORY_BYTES:
                with suppress(OSError):
                    return self._write(pickle.dumps(result))
            self._bytes_in_memory += size
        return partial(self._release, result, size)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _release(self, result: R, size: int) -> R:
        with self._lock:
            self._bytes_in_memory -= size
        return result

    def _write(self, data: bytes) -> Callable[[], R]:
        import tempfile

        file = self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        offset = file.seek(0, 2)
        if file.write(data) != len(data):
            raise OSError("the disk is full")
        self._on_disk += 1
        return partial(self._load, file, offset, len(data))

    def _load(self, file: IO[bytes], offset: int, length: int) -> R:
        with self._lock:
            file.seek(offset)
            result: R = pickle.loads(file.read(length))
            self._on_disk -= 1
            if not self._on_disk:
                file.truncate(0)
        return result
