"""What the outbox needs to know about a kind of answer: a search's result, or a page."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from vera_cli.pages.page import Page
from vera_cli.search.results import SearchResult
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

    def confirm(self, answer: Answer) -> None:  # noqa: B027
        """Marks what an earlier run wrote to the output, where that can be told from it."""

    def mark(self, messages: Sequence[Message[Answer]]) -> None:
        self.has_marked = True
        urls = [url for message in messages for url in message.urls]
        self.alert.remember(urls, [held for message in messages for held in message.held])
