"""What a hand-over needs to know about a kind of answer: a search's result, or a page."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from vera_cli.pages.page import Page
from vera_cli.search.results import SearchResult
from vera_cli.store.seen import Alert, Held


class Parcel[Answer: (Page, SearchResult)](NamedTuple):
    """An answer that holds only news, and what to record once it has been delivered."""

    answer: Answer
    urls: Sequence[str] = ()
    held: Sequence[Held] = ()

    @property
    def is_news(self) -> bool:
        return bool(self.urls or self.held)


class News[Answer: (Page, SearchResult)](ABC):
    is_dear = False  # whether an answer is paid for, and so is better given unmarked than lost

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
    def parcel(self, answer: Answer) -> Parcel[Answer]:
        """What is new in an answer that was taken in, with what was held for it. Hold the alert's turn."""

    @abstractmethod
    def may_have_leftovers(self) -> bool:
        """Whether it is worth waiting for the turn to ask for them."""

    @abstractmethod
    def leftovers(self) -> list[Parcel[Answer]]:
        """What is held and is in no parcel, as answers of its own. Hold the alert's turn."""

    def mark(self, parcels: Sequence[Parcel[Answer]]) -> None:
        self.has_marked = True
        urls = [url for parcel in parcels for url in parcel.urls]
        self.alert.remember(urls, [held for parcel in parcels for held in parcel.held])
