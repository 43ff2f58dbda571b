"""Runs attempts under the search's deadline: one after another, hedged, or all at once."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.pool import POOL
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import Attempt

if TYPE_CHECKING:
    from vera_cli.search.paging import Paging

Entrant = tuple[str, Callable[[str, CancelToken], Attempt]]  # a provider's ID, and how to ask it


def race(query: str, entrants: Iterable[Entrant], plan: SearchPlan, search: CancelToken) -> list[Attempt]:
    """The attempts in list order. Those that are still running when it is decided are cancelled."""
    with search.child() as token:
        attempts = _Race(query, entrants, plan, token).run()
    answers = [attempt for attempt in attempts if attempt.status == "ok"]
    used = answers if plan.merge else answers[:1]
    pagings = [answer.paging for answer in used if answer.paging]
    paged = _buy_further_pages(pagings, search) if pagings else {}
    return [paged.get(attempt.provider) or attempt._replace(paging=None) for attempt in attempts]


def _buy_further_pages(pagings: list[Paging], search: CancelToken) -> dict[str, Attempt]:
    """After the race, so that a hedge never pages at two providers, and the deadline loses no page."""
    with search.child() as token, suppress(Expired):
        for future in [POOL.submit(paging.run, token) for paging in pagings]:
            token.result(future)
    return {answer.provider: answer for answer in (paging.answer() for paging in pagings)}


class _Runner(NamedTuple):
    provider: str
    started: float
    future: Future[Attempt]


class _Race:
    """A provider starts when one before it fails, or when the one before has had its head start."""

    def __init__(self, query: str, entrants: Iterable[Entrant], plan: SearchPlan, token: CancelToken) -> None:
        self._query = query
        self._plan = plan
        self._token = token
        self._waiting = iter(entrants)
        self._loading: Future[Entrant | None] | None = None
        self._all_started = False
        self._runners: list[_Runner] = []
        self._failures_replaced = 0
        self._head_start = 0.0 if plan.merge else math.inf if plan.hedge is None else plan.hedge
        self._next_start = 0.0
        self._woken = threading.Event()

    def run(self) -> list[Attempt]:
        with self._token.on_set(self._woken.set):
            while not (self._token.ended and self._runners):
                self._woken.clear()
                statuses = [runner.future.result().status for runner in self._runners if runner.future.done()]
                running = len(statuses) < len(self._runners)
                if ("ok" in statuses and not self._plan.merge) or (self._all_started and not running):
                    break
                self._step(len(statuses) - statuses.count("ok"), running)
        return [self._outcome(runner) for runner in self._runners]

    def _step(self, failures: int, running: bool) -> None:
        """Start the next provider if it is due and ready, and otherwise wait for something to happen."""
        until_due = 0.0 if failures > self._failures_replaced else self._next_start - time.monotonic()
        if self._all_started or until_due > 0:
            self._wait(math.inf if self._all_started else until_due)
        elif running and not self._next_has_loaded():
            self._wait(math.inf)
        else:
            self._failures_replaced = min(self._failures_replaced + 1, failures)
            self._start_next()

    def _next_has_loaded(self) -> bool:
        """Loads it in the pool, since an extension may be slow, and an answer must not wait for that."""
        self._loading = self._loading or self._submit(lambda: next(self._waiting, None))
        return self._loading.done()

    def _start_next(self) -> None:
        entrant = self._loading.result() if self._loading else next(self._waiting, None)
        self._loading, self._all_started = None, entrant is None
        if entrant:
            provider, ask = entrant
            future = self._submit(partial(ask, self._query, self._token))
            self._runners.append(_Runner(provider, time.monotonic(), future))
            self._next_start = time.monotonic() + self._head_start

    def _submit[R](self, work: Callable[[], R]) -> Future[R]:
        future = POOL.submit(work)
        future.add_done_callback(lambda _: self._woken.set())
        return future

    def _wait(self, seconds: float) -> None:
        if not self._token.is_set():
            self._woken.wait(min(seconds, self._token.remaining))

    def _outcome(self, runner: _Runner) -> Attempt:
        if runner.future.done():
            return runner.future.result()
        if not self._token.remaining:
            status, reason = "timeout", f"the deadline of {self._plan.deadline:g} s passed"
        elif self._token.is_set():
            status, reason = "cancelled", "the search was stopped"
        else:
            status, reason = "cancelled", "another provider answered first"
        return Attempt(runner.provider, status, reason, round((time.monotonic() - runner.started) * 1000))
