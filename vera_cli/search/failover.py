"""Gets one query of a batch answered: whom to ask, whom to wait for, and when to give up."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from vera_cli.runtime.cancellation import CancelToken, Clock
from vera_cli.sdk.types import Filters
from vera_cli.search.circuit_breaker import CircuitBreaker
from vera_cli.search.query import SearchPlan
from vera_cli.search.race import race
from vera_cli.search.results import Attempt
from vera_cli.search.session import ProviderSession
from vera_cli.search.throttle import MOST_REFUSALS, Throttle

_MOST_ERRORS = 3  # of one query, for errors that say when to come back; the query may be their cause


class ProviderState(NamedTuple):
    """A provider, with what the batch has learnt about it."""

    session: ProviderSession
    throttle: Throttle
    breaker: CircuitBreaker


class Stopping(NamedTuple):
    """A batch stops in two steps, since a request that has left is paid for."""

    begun: CancelToken  # nothing more is sent or waited for
    over: CancelToken  # and now the requests under way are given up


class FailoverPolicy:
    """The attempts of one query. `position` is its place in the batch."""

    def __init__(
        self,
        providers: Mapping[str, ProviderState],
        plan: SearchPlan,
        stopping: Stopping,
        position: int,
        filters: Filters,
    ) -> None:
        self.clock = Clock(plan.deadline, stopping.begun)
        self._providers = providers
        self._plan = plan
        self._stopping = stopping
        self._position = position
        self._filters = filters
        self._attempts: dict[str, Attempt] = {}
        self._refusals: Counter[str] = Counter()
        self._set_aside: set[str] = set()

    def ask(self, query: str) -> list[Attempt]:
        """The last attempt at each provider, in list order."""
        stop = self._stopping.begun
        self._race(query, self._providers, self._call_if_well)
        while not stop.is_set():
            answered = any(attempt.status == "ok" for attempt in self._attempts.values())
            if answered and not self._plan.merge:
                break
            if later := [name for name in self._attempts if self._is_worth_waiting_for(name)]:
                soonest = min(later, key=lambda name: self._providers[name].throttle.next_turn_at)
                self._providers[soonest].throttle.wait_for_turn(self._position, self._refusals[soonest], stop)
                self.clock = Clock(self._plan.deadline, stop)  # each new try has the whole deadline
                self._race(query, [soonest], self._call)
            elif self._set_aside and not answered:  # a poor chance is better than none
                last_resorts = [name for name in self._providers if name in self._set_aside]
                self._set_aside.clear()
                self._race(query, last_resorts, self._call_if_free)
            else:
                break
        return list(self._attempts.values())

    def _race(
        self, query: str, names: Iterable[str], call: Callable[[str, str, CancelToken], Attempt]
    ) -> None:
        calls = [(name, partial(call, name)) for name in names]
        for attempt in race(query, calls, self._plan, self._stopping.over):
            self._attempts[attempt.provider] = attempt
            self._refusals[attempt.provider] += attempt.sent and attempt.asks_to_wait

    def _is_worth_waiting_for(self, name: str) -> bool:
        attempt = self._attempts[name]
        most = MOST_REFUSALS if attempt.status == "rate_limited" else _MOST_ERRORS
        return (
            attempt.asks_to_wait
            and self._refusals[name] < most
            and not self._providers[name].throttle.excuse()
        )

    def _call_if_well(self, name: str, query: str, token: CancelToken) -> Attempt:
        if excuse := self._providers[name].breaker.excuse():
            self._set_aside.add(name)
            return excuse
        return self._call_if_free(name, query, token)

    def _call_if_free(self, name: str, query: str, token: CancelToken) -> Attempt:
        throttle = self._providers[name].throttle
        if throttle.excuse() or throttle.take_free_turn():
            return self._call(name, query, token)
        return Attempt(name, "rate_limited", "vera is keeping to the pace that it allows")

    def _call(self, name: str, query: str, token: CancelToken) -> Attempt:
        session, throttle, breaker = self._providers[name]
        if excuse := throttle.excuse():
            return excuse
        if self._stopping.begun.is_set():
            return Attempt(name, "cancelled", "the search was stopped")
        if not self.clock.remaining:
            return Attempt(name, "timeout", f"the deadline of {self._plan.deadline:g} s passed")
        sent_at = time.monotonic()
        attempt = session.attempt(query, token, self._filters, self.clock)
        throttle.note(attempt, self._position, sent_at)
        if attempt.status == "ok" or not token.is_set():  # to lose a race is not to fail
            breaker.note(attempt, sent_at)
        return attempt
