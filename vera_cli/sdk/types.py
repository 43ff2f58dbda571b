"""The types that pass between vera and a search provider."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any, NamedTuple

from vera_cli import __version__

if TYPE_CHECKING:
    from vera_cli.net.client import Client
    from vera_cli.runtime.cancellation import CancelToken

PERIOD_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}


class Result(NamedTuple):
    title: str | None
    url: str | None
    snippet: str | None = ""
    published: str | date | None = None
    favicon: str | None = None


class Filters(NamedTuple):
    site: tuple[str, ...] = ()
    exclude_site: tuple[str, ...] = ()
    since: date | None = None
    country: str | None = None  # two capitals
    language: str | None = None  # lower case, such as "de" or "pt-br"
    safe: str | None = None  # "off", "moderate" or "strict"
    period: str | None = None  # the key of PERIOD_DAYS, when `since` was given as one

    @property
    def base_language(self) -> str | None:
        """`language` without its region or script: "pt" for "pt-br"."""
        return self.language and self.language.partition("-")[0]

    def in_use(self) -> list[str]:
        return [name for name in self._fields if name != "period" and getattr(self, name)]


@dataclass(eq=False, repr=False)  # a repr would show the key
class Request:
    query: str
    count: int
    key: str | None
    signal: "CancelToken"
    http: "Client"
    base_url: str
    filters: Filters
    settings: Mapping[str, Any]
    unapplied: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    def warn(self, message: str) -> None:
        """Pass on to the user something that the service said about this search."""
        self.warnings.append(str(message))

    def warn_of(self, notes: object) -> None:
        """`warn` for each of a reply's notes: a list of texts, or of objects with a `message`."""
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

    def covering_period(self) -> str | None:
        """For a service that takes no dates: the shortest period that reaches back to `since`."""
        if self.filters.period or not self.filters.since:
            return self.filters.period
        self.cannot_apply("since")
        age = (date.today() - self.filters.since).days
        return next((period for period, days in PERIOD_DAYS.items() if age <= days), None)

    def query_with_sites(self, max_chars: int = 2000, max_words: int = 200) -> str:
        """For a service that takes `site:` operators: the query with them, if they fit."""
        wanted = " OR ".join(f"site:{domain}" for domain in self.filters.site)
        unwanted = (f"-site:{domain}" for domain in self.filters.exclude_site)
        query = " ".join(filter(None, (self.query, wanted, *unwanted)))
        if len(query) <= max_chars and len(query.split()) <= max_words:
            return query
        self.cannot_apply("site", "exclude_site")
        return self.query


class Provider(NamedTuple):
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
