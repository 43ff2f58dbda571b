"""Runs attempts under the search's deadline: one after another, hedged, or all at once."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import partial
from typing import NamedTuple, TypeVar

from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import Attempt
from vera_cli.search.session import Call

R = TypeVar("R")


class _Runner(NamedTuple):
    provider: str
    started: float
    future: Future[Attempt]


def race(
    query: str, calls: Iterable[tuple[str, Call]], options: SearchPlan, search: CancelToken
) -> list[Attempt]:
    """The attempts in list order. A provider starts when one before it fails, or when the stagger is over."""
    stagger = 0.0 if options.merge else math.inf if options.hedge is None else options.hedge
    waiting, exhausted = iter(calls), False
    runners: list[_Runner] = []
    failures, next_start = 0, 0.0
    upcoming: Future[tuple[str, Call] | None] | None = None
    woken = threading.Event()

    def submit(work: Callable[[], R]) -> Future[R]:
        future = POOL.submit(work)
        future.add_done_callback(lambda _: woken.set())
        return future

    with search.child() as token, token.on_set(woken.set):
        while not (token.ended and runners):
            woken.clear()
            done = [runner.future.result() for runner in runners if runner.future.done()]
            answers = sum(attempt.status == "ok" for attempt in done)
            if (answers and not options.merge) or (exhausted and len(done) == len(runners)):
                break
            if not exhausted and (len(done) - answers > failures or time.monotonic() >= next_start):
                # The next provider may have to load first, and an answer must not wait for that.
                if len(done) < len(runners):
                    upcoming = upcoming or submit(lambda: next(waiting, None))
                    if not upcoming.done():
                        woken.wait(token.remaining)
                        continue
                call, upcoming = upcoming.result() if upcoming else next(waiting, None), None
                failures = min(failures + 1, len(done) - answers)
                if call:
                    runners.append(_Runner(call[0], time.monotonic(), submit(partial(call[1], query, token))))
                    next_start = time.monotonic() + stagger
                exhausted = not call
            elif not token.is_set():
                woken.wait(min(token.remaining, math.inf if exhausted else next_start - time.monotonic()))
        return [_settle(runner, options, token) for runner in runners]


def _settle(runner: _Runner, options: SearchPlan, token: CancelToken) -> Attempt:
    if runner.future.done():
        return runner.future.result()
    elapsed_ms = round((time.monotonic() - runner.started) * 1000)
    if not token.remaining:
        return Attempt(
            runner.provider, "timeout", f"the deadline of {options.deadline:g} s passed", elapsed_ms
        )
    reason = "the search was stopped" if token.is_set() else "another provider answered first"
    return Attempt(runner.provider, "cancelled", reason, elapsed_ms)
