"""A pool of worker processes, at most one for each core, started as they are needed."""

import os
import pickle
import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article
from vera_cli.pages.workers.launch import MODULE, launch
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.pool import POOL

if TYPE_CHECKING:
    from vera_cli.pages.workers.reading import Job

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_MOST_WORKERS = max(2, CORES)  # with one, a bad page would hold up the rest
_LONG_RUN = 16  # pages, after which a spare worker pays: it keeps a core busy while another is handed a page
_BACKLOG_BYTES = 32 * limits.MIB
_BACKLOG_POLL_SECONDS = 0.05


class _Worker:
    def __init__(self) -> None:
        self.started = False
        self.process = launch()

    def ask(self, job: object = None) -> object:
        """The next response, or None if the process has died."""
        assert self.process.stdin and self.process.stdout
        try:
            if job:
                pickle.dump(job, self.process.stdin)
                self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except OSError, EOFError, ValueError, pickle.UnpicklingError:
            return None

    def reap(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


class WorkerPool:
    """Setting `token` kills the workers."""

    def __init__(self, token: CancelToken) -> None:
        self._token = token
        self._dying: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._queue: deque[Future[_Worker]] = deque()
        self._all: set[_Worker] = set()
        self._users = self._served = self._backlog_bytes = 0
        self._lock = threading.Lock()
        token.when_set(self._kill_all)

    def close(self) -> None:
        """Wait for the killed workers, and close their pipes."""
        with self._lock:
            workers = self._all | self._dying
        for worker in workers:
            worker.reap()

    def warm_up(self, count: int = 1) -> None:
        """Start them now, so that they load their parsers while this process waits on the network."""
        self._grow(0, at_least=count)

    def wait_for_room(self, token: CancelToken) -> None:
        """Call it before getting one more document of a list, so that few wait in memory for a worker."""
        while self._backlog_bytes > _BACKLOG_BYTES and not token.ended:
            token.wait(_BACKLOG_POLL_SECONDS)

    def read(self, job: Job, token: CancelToken, seconds: float) -> Article:
        """The article that a worker makes of `job`. `seconds` starts once a worker is free."""
        self._grow(+1)
        try:
            worker, response = self._take(token, len(job[0].body)), None
            try:
                with token.child(seconds) as limited, limited.on_set(worker.process.kill):
                    response = limited.run(lambda: worker.ask((job, seconds)))
                    if response is None and limited.ended:
                        raise Expired
            finally:
                self._give_back(worker, healthy=response is not None and not token.is_set())
        finally:
            self._grow(-1)
        if isinstance(response, Article):
            return response
        if isinstance(response, VeraError):
            raise response
        if not worker.started:
            raise VeraError("unreadable", "the reader cannot start", f"To see why, run: python -m {MODULE}")
        cap = limits.READER_MEMORY_BYTES // limits.MIB
        raise VeraError("too_complex", f"the page needs more than {cap} MiB to read, or stopped the parser")

    def _take(self, token: CancelToken, size: int) -> _Worker:
        while not token.ended:
            with self._lock:
                worker = self._idle.pop() if self._idle else None
                if not worker:
                    self._queue.append(turn := Future[_Worker]())
                    self._backlog_bytes += size
            worker = worker or self._wait_for(turn, token, size)
            if not worker.started or worker.process.poll() is None:
                return worker
            self._give_back(worker, healthy=False)  # it died while idle, through no fault of this page
            self._grow(0)
        raise Expired

    def _wait_for(self, turn: Future[_Worker], token: CancelToken, size: int) -> _Worker:
        try:
            return token.result(turn)
        except BaseException:
            if not turn.cancel():
                self._offer(turn.result())
            raise
        finally:
            with self._lock:
                self._backlog_bytes -= size

    def _offer(self, worker: _Worker) -> None:
        """To the page that has waited longest."""
        with self._lock:
            while self._queue:
                if (turn := self._queue.popleft()).set_running_or_notify_cancel():
                    turn.set_result(worker)
                    return
            self._idle.append(worker)

    def _give_back(self, worker: _Worker, healthy: bool) -> None:
        if healthy:
            self._offer(worker)
            return
        worker.process.kill()
        with self._lock:
            self._all.discard(worker)
            self._dying.add(worker)
        POOL.submit(self._bury, worker)

    def _bury(self, worker: _Worker) -> None:
        worker.reap()
        with self._lock:
            self._dying.discard(worker)

    def _grow(self, new_users: int, at_least: int = 0) -> None:
        with self._lock:
            self._users += new_users
            self._served += new_users < 0
            most = CORES + 1 if self._served > _LONG_RUN else _MOST_WORKERS
            while len(self._all) < min(max(self._users, at_least), most) and not self._token.is_set():
                worker = _Worker()
                self._all.add(worker)
                POOL.submit(self._offer_when_ready, worker)

    def _offer_when_ready(self, worker: _Worker) -> None:
        worker.started = worker.ask() is not None
        self._offer(worker)

    def _kill_all(self) -> None:
        with self._lock:
            workers = list(self._all)
        for worker in workers:
            worker.process.kill()
