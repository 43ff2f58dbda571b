"""What a search gives: its hits, and the record of each attempt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from vera_cli.errors import NO_MATCH, VeraError, common_exit_code
from vera_cli.pages.page import Page
from vera_cli.wording import Audience, by_audience, reworded, said_to

if TYPE_CHECKING:
    from vera_cli.search.paging import Paging

Json = dict[str, Any]

UNREAD = "could not read "
FAILURES = (
    "no_key",
    "key_rejected",
    "rate_limited",
    "quota",
    "timeout",
    "blocked",
    "network",
    "service_error",
    "unsupported",
    "cancelled",
)
# What a hit of each type has besides the fields of every hit.
TYPE_FIELDS: dict[str, tuple[str, ...]] = {
    "web": (),
    "news": ("source", "published_at"),
    "images": ("page_url", "width", "height", "thumbnail"),
}
PAGE_MARKS = ("page.truncated", "page.notices", "page.error")
# A search that a failure ended early has its first hits, and only this warning.
_CUT_SHORT = r"\S+ stopped at \d+ of \d+ results, after page \d+: (?!it has no further pages|the filters)"
_COMMON_FIELDS = ("rank", "title", "url", "snippet", "published", "favicon")


class Hit(NamedTuple):
    """One result of a search."""

    title: str
    url: str  # of an image, the image's own
    snippet: str
    published: str | None  # YYYY-MM-DD
    favicon: str
    providers: tuple[str, ...] = ()  # who found it, in a merged search
    page: Page | None = None  # with `read` or `metadata`
    rank: int = 0  # from 1; it stays when a hit above cannot be read
    type: str = "web"
    source: str | None = None  # of news: the publisher, or else the host
    page_url: str | None = None  # the page that an image is on
    width: int | None = None  # in pixels
    height: int | None = None
    thumbnail: str | None = None
    published_at: str | None = None  # of news: YYYY-MM-DDTHH:MM:SSZ, if the service gave an exact time
    query: str | None = None  # of an alert's stored hit, where that is not the query of its result
    imported: Json | None = None  # its fields in an output that had no journal, which are all there is
    published_by: float | None = None  # internal, for `since`: the latest Unix time that it can date from

    @property
    def read_error(self) -> VeraError | None:
        """Why its page could not be read. One in which nothing matches was read."""
        error = self.page and self.page.error
        return error if error and error.kind != NO_MATCH else None

    def __repr__(self) -> str:
        shown = (
            f"{name}={value!r}"
            for name, value in self._asdict().items()
            if name not in ("imported", "published_by")
        )
        return f"Hit({', '.join(shown)})"

    def to_dict(self, audience: Audience = "command") -> Json:
        if self.imported is not None:
            is_new = self.page and "page" not in self.imported
            return self.imported | ({"page": self.page.to_dict(audience)} if self.page and is_new else {})
        data = {name: getattr(self, name) for name in (*_COMMON_FIELDS, *TYPE_FIELDS[self.type])}
        if self.query is not None:
            data["query"] = self.query
        if self.providers:
            data["providers"] = list(self.providers)
        if self.page:
            data["page"] = self.page.to_dict(audience)
        return data


class Attempt(NamedTuple):
    """What came of asking one provider. `status` is `ok`, or the kind of failure."""

    provider: str
    status: str
    message: str | None = None
    elapsed_ms: int = 0
    hits: tuple[Hit, ...] = ()
    warnings: tuple[str, ...] = ()
    retry_after: float | None = None
    sent: bool = False
    missing_type: str | None = None  # the type of search, if the provider lacks it
    newest_first: bool = False
    is_last_page: bool = False
    paging: Paging | None = None  # the further pages, to be bought only if this answer is used

    @property
    def asks_to_wait(self) -> bool:
        return self.status == "rate_limited" or bool(self.retry_after)

    def to_dict(self) -> Json:
        return {name: getattr(self, name) for name in ("provider", "status", "message", "elapsed_ms")}

    def __repr__(self) -> str:
        return f"Attempt({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"

    def __str__(self) -> str:
        return f"{self.provider}: {self.status}" + (f" ({self.message})" if self.message else "")


@dataclass(eq=False)
class SearchResult:
    """The answer to one query, or with `error`, the reason that there is none."""

    query: str
    results: list[Hit] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: VeraError | None = None
    id: object = None  # as given with the query, in a batch
    row: dict[str, Any] | None = None  # the table's row that the query was made from, in a batch
    unread: VeraError | None = None  # pages were wanted, and not one could be read
    filters: Json | None = field(default=None, repr=False)  # in a batch, those of its line
    extra: Json = field(default_factory=dict, repr=False)  # keys that the user has added to its line
    passed_over: list[Hit] = field(default_factory=list, repr=False)  # unreadable, so others were read

    @property
    def answers(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.status == "ok"]

    @property
    def provider(self) -> str | None:
        """The provider that answered, or in a merged search the first that did."""
        return next((attempt.provider for attempt in self.answers), None)

    @property
    def failure(self) -> VeraError | None:
        """What would make the command's exit code other than 0."""
        return self.error or self.unread

    @property
    def cut_short(self) -> str:
        """The warning that a failure kept it from further pages of results, if one did."""
        return next((warning for warning in self.warnings if re.match(_CUT_SHORT, warning)), "")

    @property
    def shared(self) -> Json:
        """The fields that all of its hits have alike."""
        return {"id": self.id, "query": self.query, "provider": self.provider}

    def own_warnings(self) -> list[str]:
        """Those that do not repeat what a hit's page says."""
        hits = (*self.results, *self.passed_over)
        of_pages = tuple(start for hit in hits for start in (f"{hit.url}: ", unread_warning(hit.url)))
        return [warning for warning in self.warnings if not warning.startswith(of_pages)]

    def settle(self, hits: Sequence[Hit]) -> None:
        """Make these the final hits, and number them from 1."""
        self.results = numbered(hits)
        if not hits:
            self.unread = None

    def to_dict(self, fields: Sequence[str] = (), audience: Audience = "command") -> Json:
        """What `--json` prints, with `fields` as for `--fields`."""
        return {
            **({} if self.id is None else {"id": self.id}),
            "query": self.query,
            "provider": self.provider,
            "results": self.rows(fields) if fields else [hit.to_dict(audience) for hit in self.results],
            "attempts": [attempt.to_dict() for attempt in self.attempts],
            "warnings": [said_to(audience, warning) for warning in self.warnings],
            "error": self.error and self.error.to_dict(audience),
            **({} if self.row is None else {"row": self.row}),
            **({} if self.filters is None else {"filters": self.filters}),
            **self.extra,
        }

    def rows(self, fields: Sequence[str]) -> list[Json]:
        """These fields of each hit. `id`, `query` and `provider` are the search's own."""
        return [marked_fields(self.shared | hit.to_dict(), fields) for hit in self.results]


def numbered(hits: Sequence[Hit]) -> list[Hit]:
    return [hit._replace(rank=rank) for rank, hit in enumerate(hits, 1)]


def chosen_fields(result: Json, fields: Sequence[str]) -> Json:
    """These fields of a hit's JSON, where `page.NAME` is a field of its page."""
    page = result["page"] if isinstance(result.get("page"), dict) else {}
    return {
        name: result.get(name, page.get(name[5:]) if name.startswith("page.") else None) for name in fields
    }


def marked_fields(result: Json, fields: Sequence[str]) -> Json:
    """The chosen fields, and those that say why a chosen part of the page is cut or missing."""
    has_page = any(name.startswith("page.") for name in fields)
    marks = chosen_fields(result, PAGE_MARKS if "page.content" in fields else ("page.error",) * has_page)
    return chosen_fields(result, fields) | {name: value for name, value in marks.items() if value}


def unread_warning(url: str, error: VeraError | None = None) -> str:
    """The warning about a page that could not be read, or without `error`, how it begins."""
    return reworded(error.text if error else "", lambda reason: f"{UNREAD}{url}: {reason}")


def no_provider_error(attempts: list[Attempt]) -> VeraError:
    for_good = (
        "\n  vera providers add tavily-keyless            # and from now on"
        "\n  vera keys set brave                          # or exa, tavily, bigmodel"
        "\n  vera providers add searxng --base-url URL    # your own server"
    )
    hint = by_audience(
        "Run one of these:"
        f"\n  vera search -p tavily-keyless QUERY          # search once, with no key{for_good}",
        f'Pass provider="tavily-keyless" to search once with no key, or run one of these:{for_good}',
        "Only the user can connect one, with `vera providers`.",
    )
    return VeraError("no_provider", "no search provider is ready." + _listing(attempts), hint)


def total_failure(attempts: list[Attempt]) -> VeraError:
    """The error for a search that nobody answered. Providers that were skipped have no say in its kind."""
    ready = [attempt for attempt in attempts if attempt.status != "no_key"]
    if not ready:
        return no_provider_error(attempts)
    tried = [attempt.status for attempt in ready if attempt.status != "unsupported"] or ["unsupported"]
    alike = len(set(tried)) == 1 or common_exit_code(VeraError(status, "") for status in tried) != 1
    missing = next((attempt.missing_type for attempt in ready if attempt.missing_type), None)
    hint = _who_has(missing) if missing and tried == ["unsupported"] else ""
    return VeraError(tried[0] if alike else "mixed", "no provider answered." + _listing(attempts), hint)


def _who_has(search_type: str) -> str:
    from vera_cli.registry.catalog import built_in_with

    others = f"These have {search_type}: {', '.join(built_in_with(search_type))}."
    return by_audience(
        f"{others} Try one with -p ID, or run `vera providers add ID`.",
        f"{others} Pass one as provider, or run `vera providers add ID`.",
        f"{others} Only the user can connect one, with `vera providers`.",
    )


def _listing(attempts: list[Attempt]) -> str:
    return "".join(f"\n  {attempt}" for attempt in attempts)
