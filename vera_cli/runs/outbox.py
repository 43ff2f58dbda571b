"""Hands an alert's news to whoever is to have it: the caller or a command. It is seen only after that."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from itertools import batched

from vera_cli import limits
from vera_cli.alerts.news import Message, News
from vera_cli.errors import VeraError
from vera_cli.pages.page import Page
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.delivery import Recipient
from vera_cli.search.results import SearchResult

_LEAST_WAIT_SECONDS = 1.0  # for an overlapping run, even when time is up


class Outbox[R: (Page, SearchResult)]:
    """`seconds` is the time of the whole run. `render` writes results for the `recipient`."""

    def __init__(
        self,
        news: News[R],
        is_baseline: bool,
        recipient: Recipient | None,
        render: Callable[[Sequence[R]], bytes],
        stop: CancelToken,
        seconds: float | None = None,
    ) -> None:
        self._news: News[R] = news
        self._is_baseline, self._recipient, self._stop = is_baseline, recipient, stop
        self._render: Callable[[Sequence[R]], bytes] = render
        self._time = CancelToken(seconds or math.inf)
        self._waiting: list[R] = []

    @contextmanager
    def passing(self, result: R, seconds: float = limits.LOCK_SECONDS) -> Iterator[R]:
        """Gives it with only its news, which is seen once the block has ended, or else waits for `send`.

        An overlapping run has `seconds` to finish first.
        """
        if self._is_baseline:
            yield self._news.take_as_seen(result)
            return
        result, is_waiting = self._news.take_in(result)
        if self._recipient or not is_waiting:
            self._waiting += [result] * is_waiting
            yield result
            return
        with self._turn(seconds):
            message = self._news.message(result)
            yield message.answer
            self._news.mark([message])

    def keep(self, result: R) -> None:
        """Stores its news for the next run."""
        self._news.take_in(result)

    def leftovers(self) -> Iterator[R]:
        """The news that earlier runs could not deliver. Each is seen once the loop has moved on."""
        if not (self._is_baseline or self._recipient) and self._news.may_have_leftovers():
            with self._turn(limits.LOCK_SECONDS):
                for message in self._news.leftovers():
                    yield message.answer
                    self._news.mark([message])

    def send(self, together: bool = True) -> None:
        """Runs the command, if there is one. That of a single search takes one result at a time."""
        if not (recipient := self._recipient):
            return
        news = self._news
        if not self._is_baseline and (self._waiting or news.may_have_leftovers()):
            with self._turn(recipient.seconds + limits.LOCK_SECONDS):
                messages = [one for one in map(news.message, self._waiting) if one.is_news] + news.leftovers()
                for some in batched(messages, len(messages) if together and messages else 1, strict=True):
                    self._deliver(recipient, some)
        recipient.check_program()  # or a misspelt name would come out only with the first news

    def close(self) -> None:
        if self._news.has_marked:
            self._news.alert.state.empty_log()

    def _deliver(self, recipient: Recipient, messages: Sequence[Message[R]]) -> None:
        try:
            recipient.deliver(self._render([one.answer for one in messages]), self._stop)
        except VeraError as error:
            raise error.reworded(lambda cause: f"{cause}, so the news is kept for the next run") from None
        self._news.mark(messages)

    def _turn(self, seconds: float) -> AbstractContextManager[object]:
        return self._news.alert.turn(min(seconds, self._time.remaining + _LEAST_WAIT_SECONDS), self._stop)
