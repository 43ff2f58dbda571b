"""The thread pool in which all blocking work runs."""

import os
import queue
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

_Inbox = queue.SimpleQueue[Callable[[], None] | None]

_IDLE_SECONDS = 5.0
_THREAD_NAME = "vera"


class _ElasticPool(Executor):
    """Adds a thread whenever none is idle, so stuck work never makes fresh work queue.

    Callers limit their own concurrency. ThreadPoolExecutor would not do: the interpreter joins its threads on
    exit, and one of these may be stuck for as long as a server likes.
    """

    def __init__(self) -> None:
        self._idle: list[_Inbox] = []
        if hasattr(os, "register_at_fork"):  # a forked child has none of the threads
            os.register_at_fork(after_in_child=self._idle.clear)

    def submit[R](self, work: Callable[..., R], /, *arguments: Any, **named: Any) -> Future[R]:
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = _Inbox()
            threading.Thread(target=self._serve, args=(inbox,), name=_THREAD_NAME, daemon=True).start()
        future: Future[R] = Future()
        future.set_running_or_notify_cancel()
        inbox.put(partial(self._run, partial(work, *arguments, **named), future, inbox))
        return future

    def owns_this_thread(self) -> bool:
        return threading.current_thread().name == _THREAD_NAME

    def release_idle_threads(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().put(None)

    def _run[R](self, work: Callable[[], R], future: Future[R], inbox: _Inbox) -> None:
        try:
            settle = partial(future.set_result, work())
        except BaseException as error:
            settle = partial(future.set_exception, error)
        self._idle.append(inbox)  # first, so that whoever is waiting finds this thread free
        settle()

    def _serve(self, inbox: _Inbox) -> None:
        if hasattr(signal, "SIGPIPE") and signal.getsignal(signal.SIGPIPE) != signal.SIG_IGN:
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})  # a dead worker must not kill our host
        while task := self._next_task(inbox):
            task()
            del task  # an idle thread must keep nothing alive

    def _next_task(self, inbox: _Inbox) -> Callable[[], None] | None:
        while True:
            with suppress(queue.Empty):
                return inbox.get(timeout=_IDLE_SECONDS)
            with suppress(ValueError):  # it has just been taken, and its task is on the way
                self._idle.remove(inbox)
                return None


POOL = _ElasticPool()
