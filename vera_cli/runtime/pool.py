"""The thread pool in which all blocking work runs."""

from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

R = TypeVar("R")


class _ElasticPool(Executor):
    """Adds a thread whenever none is idle, so stuck work never makes fresh work queue.

    Callers limit their own concurrency. One large ThreadPoolExecutor would not do: from Python 3.12 it loses
    count of its idle threads under load, and adds more without end.
    """

    def __init__(self) -> None:
        self._idle: list[ThreadPoolExecutor] = []

    def submit(self, work: Callable[..., R], /, *arguments: Any, **named: Any) -> Future[R]:
        try:
            executor = self._idle.pop()
        except IndexError:
            executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="vera")

        def run() -> R:
            try:
                return work(*arguments, **named)
            finally:
                self._idle.append(executor)

        return executor.submit(run)


POOL = _ElasticPool()
