"""Gets answers to whoever is to have them: the caller's loop, or a command. News is seen only after that."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import batched, chain
from typing import TYPE_CHECKING

from vera_cli import limits
from vera_cli.alerts.news import News
from vera_cli.errors import VeraError
from vera_cli.options import AlertOptions
from vera_cli.pages.page import Page
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.rounds import Job
from vera_cli.search.results import SearchResult
from vera_cli.store.files import Busy

if TYPE_CHECKING:
    from vera_cli.runtime.delivery import Recipient

_LEAST_WAIT_SECONDS = 1.0  # for an overlapping run, even when time is up


class Handover[Answer: (Page, SearchResult)]:
    """Without `news`, everything is to be reported. `seconds` is the time of the whole run."""

    def __init__(
        self,
        news: News[Answer] | None,
        options: AlertOptions,
        stop: CancelToken,
        seconds: float | None = None,
    ) -> None:
        self._news: News[Answer] | None = news
        self._is_baseline, self._exec_seconds = options["baseline"], options["exec_timeout"]
        self._recipient = _recipient(options["exec"])
        self._stop = stop
        self._time = CancelToken(seconds or math.inf)

    @contextmanager
    def one(self, answer: Answer, seconds: float) -> Iterator[Answer]:
        """Its news is seen once the block has ended. An overlapping run has `seconds` to finish first."""
        with self._leaving_no_trace(), self._one(answer, seconds) as given:
            yield given

    def each(self, job: Job[Answer], marks_first: bool) -> Generator[Answer]:
        """With `marks_first`, news is marked before it is yielded, so that no lock outlives a loop."""
        with self._leaving_no_trace():
            yield from (
                self._each_for_command(job) if self._recipient else self._each_for_loop(job, marks_first)
            )

    @contextmanager
    def _leaving_no_trace(self) -> Iterator[None]:
        yield
        if self._news and self._news.has_marked:
            self._news.alert.state.empty_log()

    @contextmanager
    def _one(self, answer: Answer, seconds: float) -> Iterator[Answer]:
        answer, is_waiting = self._take_in(answer)
        if self._recipient:
            try:
                self._deliver([answer] if is_waiting else [], together=False)
            except VeraError as error:
                error.result = answer
                raise
        if self._recipient or not (self._news and is_waiting):
            yield answer
            return
        with self._turn(self._news, seconds):
            parcel = self._news.parcel(answer)
            yield parcel.answer
            self._news.mark([parcel])

    def _each_for_loop(self, job: Job[Answer], marks_first: bool) -> Generator[Answer]:
        """Trouble with the state stops the job, and what it has bought is stored or else given unmarked."""
        news = self._news
        assert news
        with self._stop.child() as stop, closing(job(stop)) as answers:
            for answer in answers:
                not_given = [answer]
                try:
                    with self._one(answer, limits.LOCK_SECONDS) as given:
                        if not marks_first:
                            not_given.clear()
                            yield given
                except VeraError as error:
                    stop.set()
                    if isinstance(error, Busy):
                        for bought in answers:
                            news.take_in(bought)
                    elif news.is_dear and not self._is_baseline:
                        yield from chain(not_given, answers)
                    raise
                if marks_first:
                    yield given
        if not (self._is_baseline or self._stop.is_set()):
            yield from self._leftovers(news, marks_first)

    def _leftovers(self, news: News[Answer], marks_first: bool) -> Iterator[Answer]:
        if not news.may_have_leftovers():
            return
        with self._turn(news, limits.LOCK_SECONDS):
            parcels = news.leftovers()
            for parcel in parcels:
                if not marks_first:
                    yield parcel.answer
                news.mark([parcel])
        if marks_first:
            yield from (parcel.answer for parcel in parcels)

    def _each_for_command(self, job: Job[Answer]) -> Generator[Answer]:
        """The command runs once, at the end, also where an error or the time has ended the job early."""
        waiting, ending = [], None
        try:
            with closing(job(self._stop)) as answers:
                for answer in answers:
                    answer, is_waiting = self._take_in(answer)
                    if is_waiting:
                        waiting.append(answer)
                    yield answer
        except VeraError as error:
            ending = error
        if not self._stop.is_set():
            self._deliver(waiting)
        if ending:
            raise ending

    def _take_in(self, answer: Answer) -> tuple[Answer, bool]:
        if not self._news:
            return answer, True
        return (self._news.take_as_seen(answer), False) if self._is_baseline else self._news.take_in(answer)

    def _deliver(self, answers: Sequence[Answer], together: bool = True) -> None:
        """The command of a single search takes one answer, so it runs again for those of other queries."""
        assert self._recipient
        if not (news := self._news):
            if any(map(_has_something, answers)):
                self._recipient.deliver(answers, self._exec_seconds, self._stop)
        elif not self._is_baseline and (answers or news.may_have_leftovers()):
            with self._turn(news, self._exec_seconds + limits.LOCK_SECONDS):
                parcels = [
                    parcel for parcel in map(news.parcel, answers) if parcel.is_news
                ] + news.leftovers()
                for some in batched(parcels, len(parcels) if together and parcels else 1, strict=True):
                    self._deliver_news(self._recipient, [parcel.answer for parcel in some])
                    news.mark(some)
        self._recipient.check_program()  # or a misspelt name would come out only with the first news

    def _deliver_news(self, recipient: Recipient, answers: Sequence[Answer]) -> None:
        try:
            recipient.deliver(answers, self._exec_seconds, self._stop)
        except VeraError as error:
            raise error.reworded(lambda cause: f"{cause}, so the news is kept for the next run") from None

    def _turn(self, news: News[Answer], seconds: float) -> AbstractContextManager[object]:
        return news.alert.turn(min(seconds, self._time.remaining + _LEAST_WAIT_SECONDS), self._stop)


def _recipient(given: str | Recipient | None) -> Recipient | None:
    if given is None:
        return None
    from vera_cli.runtime.delivery import Recipient

    recipient = given if isinstance(given, Recipient) else Recipient(given)
    recipient.check_words()
    return recipient


def _has_something[Answer: (Page, SearchResult)](answer: Answer) -> bool:
    return not answer.error if isinstance(answer, Page) else bool(answer.results)
