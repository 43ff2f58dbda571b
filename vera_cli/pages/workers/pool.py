"""A pool of worker processes, at most one for each core, started as they are needed."""

import os
import pickle
import queue
import re
import subprocess
import sys
import threading
from contextlib import suppress

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.extract.article import Article, Reading
from vera_cli.pages.document import Document
from vera_cli.runtime.cancellation import PROCESS, CancelToken, Expired
from vera_cli.runtime.pool import POOL

_MODULE = "vera_cli.pages.workers.main"
_START = f"import gc; gc.disable(); import {_MODULE} as worker; worker.main()"  # as in __main__
# A worker parses what strangers wrote, so it gets only what Python needs to start, and no keys.
_INHERITED = (
    r"PYTHON[A-Z]+|__PYVENV_LAUNCHER__|PATH|(DY)?LD_\w*LIBRARY_PATH|LANG|LC_(ALL|CTYPE)|TZ|HOME|TMPDIR|TE?MP"
    r"|SYSTEMROOT|APPDATA|USERPROFILE"
)
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_MOST_WORKERS = max(2, CORES)  # with one, a bad page would hold up the rest


class _Worker:
    def __init__(self) -> None:
        self.started = False
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env={name: value for name, value in os.environ.items() if re.fullmatch(_INHERITED, name)},
        )

    def ask(self, job: object = None) -> object:
        """The next reply, or None if the process has died."""
        assert self.process.stdin and self.process.stdout
        try:
            if job:
                pickle.dump(job, self.process.stdin)
                self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            return None

    def reap(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


class WorkerPool:
    def __init__(self) -> None:
        self._idle: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._all: set[_Worker] = set()
        self._users = 0
        self._lock = threading.Lock()
        PROCESS.when_set(self._kill_all)

    def warm_up(self) -> None:
        """Start one now, so that it loads its parsers while this process waits on the network."""
        self._grow(0, at_least=1)

    def read(self, document: Document, reading: Reading, token: CancelToken, seconds: float) -> Article:
        """`seconds` starts once a worker is free."""
        self._grow(+1)
        try:
            worker, reply = self._take(token), None
            try:
                with token.child(seconds) as limited, limited.on_set(worker.process.kill):
                    reply = limited.run(lambda: worker.ask((document, reading, seconds)))
                    if reply is None and limited.ended:
                        raise Expired
            finally:
                self._give_back(worker, healthy=reply is not None and not token.is_set())
        finally:
            self._grow(-1)
        if isinstance(reply, Article):
            return reply
        if isinstance(reply, VeraError):
            raise reply
        if not worker.started:
            raise VeraError("unreadable", f"the reader cannot start; to see why, run: python -m {_MODULE}")
        cap = limits.READER_MEMORY_BYTES // limits.MIB
        raise VeraError("too_complex", f"the page needs more than {cap} MiB to read, or stopped the parser")

    def _take(self, token: CancelToken) -> _Worker:
        while not token.ended:
            with suppress(queue.Empty):
                worker = self._idle.get(timeout=min(0.1, token.remaining))
                if not worker.started or worker.process.poll() is None:
                    return worker
                self._give_back(worker, healthy=False)  # it died while idle, through no fault of this page
                self._grow(0)
        raise Expired

    def _give_back(self, worker: _Worker, healthy: bool) -> None:
        if healthy:
            self._idle.put(worker)
            return
        worker.process.kill()
        POOL.submit(worker.reap)
        with self._lock:
            self._all.discard(worker)

    def _grow(self, new_users: int, at_least: int = 0) -> None:
        with self._lock:
            self._users += new_users
            while len(self._all) < min(max(self._users, at_least), _MOST_WORKERS) and not PROCESS.is_set():
                worker = _Worker()
                self._all.add(worker)
                POOL.submit(self._offer_when_ready, worker)

    def _offer_when_ready(self, worker: _Worker) -> None:
        worker.started = worker.ask() is not None
        self._idle.put(worker)

    def _kill_all(self) -> None:
        for worker in list(self._all):
            worker.process.kill()


WORKERS = WorkerPool()
