"""An alert's news as the outbox sees it, and the hits of a search as such news."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from vera_cli.net.urls import identity
from vera_cli.pages.page import Page
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.records import hit_from, hit_record
from vera_cli.search.results import Hit, SearchResult
from vera_cli.store.seen import Alert, Held


class Message[Answer: (Page, SearchResult)](NamedTuple):
    """An answer that holds only news, and what to record once it has been delivered."""

    answer: Answer
    urls: Sequence[str] = ()
    held: Sequence[Held] = ()

    @property
    def is_news(self) -> bool:
        return bool(self.urls or self.held)


class News[Answer: (Page, SearchResult)](ABC):
    def __init__(self, alert: Alert) -> None:
        self.alert = alert
        self.has_marked = False

    @abstractmethod
    def take_in(self, answer: Answer) -> tuple[Answer, bool]:
        """Stores what is new in it. Gives it with only that, and whether anything waits to be delivered."""

    @abstractmethod
    def take_as_seen(self, answer: Answer) -> Answer:
        """Marks all of it, and gives it with nothing to report."""

    @abstractmethod
    def message(self, answer: Answer) -> Message[Answer]:
        """What is new in an answer that was taken in, with what was held for it. Hold the alert's turn."""

    @abstractmethod
    def may_have_leftovers(self) -> bool:
        """Whether it is worth waiting for the turn to ask for them."""

    @abstractmethod
    def leftovers(self) -> list[Message[Answer]]:
        """What is held and is in no message, as answers of its own. Hold the alert's turn."""

    @abstractmethod
    def confirm(self, answer: Answer) -> None:
        """Marks what an earlier run wrote to the output."""

    def mark(self, messages: Sequence[Message[Answer]]) -> None:
        self.has_marked = True
        urls = [url for message in messages for url in message.urls]
        self.alert.remember(urls, [held for message in messages for held in message.held])


class NewHits(News[SearchResult]):
    """A printed search `alone` takes every held hit. After `stop`, `read` hits are seen only with a page."""

    def __init__(self, alert: Alert, alone: bool, for_command: bool, read: int, stop: CancelToken) -> None:
        super().__init__(alert)
        self._read, self._stop = read, stop
        self._alone, self._for_command = alone, for_command
        self._in_messages: set[str] = set()
        self._given_unread: set[str] = set()
        self._failed: set[str] = set()

    def take_in(self, answer: SearchResult) -> tuple[SearchResult, bool]:
        if answer.results:
            origin = {"id": answer.id, "row": answer.row}
            reports = {hit.url: {"hit": hit_record(hit), **origin} for hit in answer.results}
            self.alert.hold_hits(answer.query, reports)
        is_waiting = bool(answer.results or self._held_for(answer))
        if is_waiting and answer.error:
            self._failed.add(answer.query)
        return answer, is_waiting and not answer.error

    def confirm(self, answer: SearchResult) -> None:
        self.alert.remember(hit.url for hit in answer.results if hit.url)

    def take_as_seen(self, answer: SearchResult) -> SearchResult:
        self.alert.remember(hit.url for hit in answer.results)
        answer.settle(())
        return answer

    def message(self, answer: SearchResult) -> Message[SearchResult]:
        # A signal may have come before a hit's page was read. Then a later run must report it again.
        owed = answer.results[: self._read] if self._stop.is_set() else []
        unread = {identity(hit.url) for hit in owed if not hit.page}
        found = self._not_yet_given(answer.results)
        held = self._held_for(answer)
        earlier = self._not_yet_given([_held_hit(one, answer.query) for one in held])
        answer.settle([*earlier, *found])
        if earlier:
            answer.warnings.append(_late(len(earlier)))
        self._given_unread |= unread
        urls = [hit.url for hit in answer.results if identity(hit.url) not in unread]
        return Message(answer, urls, held if answer.results else ())

    def may_have_leftovers(self) -> bool:
        return bool(self.alert.hits_left_by_earlier_runs())

    def leftovers(self) -> list[Message[SearchResult]]:
        """In printed output a failed query keeps its one line, so its hits wait until it is answered."""
        messages = []
        left = self.alert.hits_left_by_earlier_runs()
        for query, some in groupby(sorted(left, key=_topic), _topic):
            held = list(some)
            if not self._for_command and query in self._failed:
                continue
            if hits := self._not_yet_given([hit_from(one.report["hit"]) for one in held]):
                first = held[0]
                answer = SearchResult(first.topic or "", warnings=[_late(len(hits))])
                answer = replace(answer, id=first.report["id"], row=first.report["row"])
                answer.settle(hits)
                messages.append(Message(answer, [hit.url for hit in hits], held))
        return messages

    def mark(self, messages: Sequence[Message[SearchResult]]) -> None:
        super().mark(messages)
        self._in_messages.clear()

    def _held_for(self, answer: SearchResult) -> list[Held]:
        held = self.alert.held_hits(answer.query)
        if self._alone and not self._for_command:
            held[:0] = [one for one in self.alert.hits_left_by_earlier_runs() if one.topic != answer.query]
        return held

    def _not_yet_given(self, hits: Sequence[Hit]) -> list[Hit]:
        new = []
        for hit in hits:
            name = identity(hit.url)
            if not (name in self._in_messages or name in self._given_unread or self.alert.has_seen(hit.url)):
                self._in_messages.add(name)
                new.append(hit)
        return new


def _topic(held: Held) -> str:
    return held.topic or ""


def _held_hit(held: Held, query: str) -> Hit:
    """Among the results of another query, it names its own."""
    return hit_from(held.report["hit"])._replace(query=None if held.topic == query else held.topic)


def _late(count: int) -> str:
    return f"{count} of the hits {'is' if count == 1 else 'are'} from a run that could not deliver"
