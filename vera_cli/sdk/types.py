"""The types that pass between vera and a search provider. A new field goes last, with a default."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from vera_cli import __version__

if TYPE_CHECKING:
    from vera_cli.net.client import Client
    from vera_cli.runtime.cancellation import CancelToken

PERIOD_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
TYPES = ("web", "news", "images")
FILTERS = ("site", "exclude_site", "since", "country", "language", "safe")
_FORMS_OF_SINCE = ("period", "hours", "since_time")


class Record:
    """Reads like a named tuple, but unpacks only its first fields, as `os.stat_result` does."""

    _fields: ClassVar[tuple[str, ...]]
    _unpacked: ClassVar[tuple[str, ...]]

    def __init_subclass__(cls, unpacks: int = 0) -> None:
        if unpacks:  # or else it is an extension's subclass
            cls._fields = tuple(cls.__annotations__)
            cls._unpacked = cls._fields[:unpacks]

    def __iter__(self) -> Iterator[Any]:
        return (getattr(self, name) for name in self._unpacked)

    def __len__(self) -> int:
        return len(self._unpacked)

    def __getitem__(self, index: int | slice) -> Any:
        return tuple(self)[index]

    @classmethod
    def _make(cls, values: Iterable[Any]) -> Self:
        return cls(*values)

    def _asdict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | changes)


@dataclass(frozen=True, order=True)
class Result(Record, unpacks=5):
    """One hit, as the service gave it."""

    title: str | None
    url: str | None  # of an image, the image's own
    snippet: str | None = ""
    published: str | date | None = None
    favicon: str | None = None
    source: str | None = None  # the publisher of news
    page_url: str | None = None  # the page that an image is on
    width: int | None = None
    height: int | None = None
    thumbnail: str | None = None


@dataclass(frozen=True)
class Filters(Record, unpacks=7):
    """What the user narrows a search to."""

    site: tuple[str, ...] = ()
    exclude_site: tuple[str, ...] = ()
    since: date | None = None
    country: str | None = None  # two capitals
    language: str | None = None  # lower case, such as "de" or "pt-br"
    safe: str | None = None  # "off", "moderate" or "strict"
    period: str | None = None  # the key of PERIOD_DAYS, when `since` was given as one
    hours: float | None = None  # when `since` was given as a span, such as 2h or 3d
    since_time: datetime | None = None  # when that span began, or the time that was given, in UTC

    @property
    def base_language(self) -> str | None:
        """`language` without its region or script: "pt" for "pt-br"."""
        return self.language and self.language.partition("-")[0]

    def in_use(self) -> list[str]:
        return [name for name in FILTERS if getattr(self, name)]

    def over(self, general: Filters) -> Filters:
        """These filters, and of `general` those that are not set here."""
        own = (*self.in_use(), *(_FORMS_OF_SINCE if self.since else ()))
        return general._replace(**{name: getattr(self, name) for name in own})

    def as_json(self) -> dict[str, Any]:
        """The filters in use. Equal for those that mean the same, on any day."""
        own = {name: getattr(self, name) for name in self.in_use()}
        if self.since:
            start = self.since_time or self.since
            own["since"] = self.period or (f"{self.hours}h" if self.hours else start.isoformat())
        return {name: sorted(value) if isinstance(value, tuple) else value for name, value in own.items()}


@dataclass(eq=False, repr=False)  # a repr would show the key
class Request:
    query: str
    count: int
    key: str | None
    signal: CancelToken
    http: Client
    base_url: str
    filters: Filters
    settings: Mapping[str, Any]
    unapplied: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    type: str = "web"
    page: int = 1  # every page of a search has the same `count`
    wanted: int = 0  # the results that the user asked for, from all pages and without spares
    # What the provider may say about its answer.
    is_last_page: bool = False
    newest_first: bool = False
    keeps_to_the_hour: bool = False

    def warn(self, message: str) -> None:
        """Pass on to the user something that the service said about this search."""
        self.warnings.append(str(message))

    def warn_of(self, notes: object) -> None:
        """`warn` for each of a response's notes: a list of texts, or of objects with a `message`."""
        for note in notes if isinstance(notes, list) else [notes]:
            text = note.get("message") or note.get("code") if isinstance(note, dict) else note
            if text and isinstance(text, str):
                self.warn(text)

    def user_agent_with_contact(self) -> str:
        """For a service that asks who is calling: vera's User-Agent, with the `contact` setting if any."""
        contact = self.settings.get("contact")
        return f"vera/{__version__}" + (f" ({contact})" if contact else "")

    def cannot_apply(self, *filters: str) -> None:
        """Report filters that the provider usually takes, but not with this value."""
        self.unapplied.update(filters)

    def exact_since(self) -> datetime | None:
        """For a service that takes a time: when `since` begins, in UTC."""
        self.keeps_to_the_hour = True
        since = self.filters.since
        return self.filters.since_time or (datetime.combine(since, time(), UTC) if since else None)

    def closest_period(self, has_hour: bool = False) -> str | None:
        """For a service that takes periods and dates: the period to send, or None where a date is closer."""
        hours = self._hours_back()
        if has_hour and hours and hours <= 1:
            self.keeps_to_the_hour |= hours == 1
            return "hour"
        return "day" if hours and hours < 24 else self.filters.period

    def covering_period(self, has_hour: bool = False) -> str | None:
        """For a service that takes no dates: the shortest period that reaches back to `since`."""
        since, hours = self.filters.since, self._hours_back()
        if (period := self.closest_period(has_hour)) or not since:
            return period
        self.cannot_apply("since")
        age = hours / 24 if hours else (date.today() - since).days
        return next((period for period, days in PERIOD_DAYS.items() if age <= days), None)

    def last_day(self) -> date:
        """For a service that takes a range of dates: its end. A span runs up to now, in UTC too."""
        return max(date.today(), datetime.now(UTC).date()) if self.filters.since_time else date.today()

    def _hours_back(self) -> float | None:
        start = self.filters.since_time
        return self.filters.hours or ((datetime.now(UTC) - start).total_seconds() / 3600 if start else None)

    def query_with_sites(self, max_chars: int = 2000, max_words: int = 200) -> str:
        """For a service that takes `site:` operators: the query with them, if they fit."""
        wanted = " OR ".join(f"site:{domain}" for domain in self.filters.site)
        unwanted = (f"-site:{domain}" for domain in self.filters.exclude_site)
        query = " ".join(filter(None, (self.query, wanted, *unwanted)))
        if len(query) <= max_chars and len(query.split()) <= max_words:
            return query
        self.cannot_apply("site", "exclude_site")
        return self.query


class Rate(NamedTuple):
    requests: int
    seconds: float


@dataclass(frozen=True)
class Provider(Record, unpacks=11):
    """A search service: how to ask it, and what it can do."""

    id: str
    label: str
    search: Callable[[Request], Iterable[Result]]
    requires_key: bool = False
    key_env: str | tuple[str, ...] | None = None  # without `requires_key`, makes a key optional
    base_url: str | None = None
    requires_base_url: bool = False
    filters: Collection[str] = ()  # the fields of Filters that it applies
    free_results: int = 0  # how many results cost no more than one, so that ranking can choose among them
    max_query_chars: int | None = None
    markup: str = "text"  # of titles and snippets: "text", "markdown" or "html"
    types: Collection[str] = ("web",)
    page_size: int | Mapping[str, int] | None = None  # the most that one request takes, perhaps by type
    max_pages: int = 1
    rates: Collection[Rate] = ()  # the service's own limits, which hold unless the user sets `rate`
    keyless_rates: Collection[Rate] = ()  # further limits while there is no key
    one_at_a_time: bool = False  # the service allows only one connection
