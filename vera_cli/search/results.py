"""The record of one search."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from vera_cli.errors import VeraError, common_exit_code

if TYPE_CHECKING:
    from vera_cli.pages.page import Page
    from vera_cli.search.batch.receipt import SavedLine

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


class Hit(NamedTuple):
    title: str
    url: str
    snippet: str
    published: str | None
    favicon: str
    providers: tuple[str, ...] = ()  # who found it, in a merged search
    page: "Page | None" = None

    def to_dict(self, rank: int) -> dict[str, Any]:
        data = {"rank": rank, **self._asdict(), "page": self.page and self.page.to_dict()}
        return {name: value for name, value in data.items() if value or name not in ("providers", "page")}


class Attempt(NamedTuple):
    provider: str
    status: str
    message: str | None = None
    elapsed_ms: int = 0
    hits: tuple[Hit, ...] = ()
    warnings: tuple[str, ...] = ()
    retry_after: float | None = None
    sent: bool = False

    @property
    def asks_to_wait(self) -> bool:
        return self.status == "rate_limited" or bool(self.retry_after)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("provider", "status", "message", "elapsed_ms")}

    def __str__(self) -> str:
        return f"{self.provider}: {self.status}" + (f" ({self.message})" if self.message else "")


@dataclass(eq=False, repr=False)
class SearchResult:
    query: str
    results: list[Hit] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: VeraError | None = None
    id: object = None
    unread: VeraError | None = None  # pages were wanted, and not one could be read
    own_filters: dict[str, Any] = field(default_factory=dict)  # those that its line of a batch gave
    amends: "SavedLine | None" = None  # no search was made: the hits carry only pages for this earlier answer

    @property
    def answers(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.status == "ok"]

    @property
    def provider(self) -> str | None:
        return next((attempt.provider for attempt in self.answers), None)

    @property
    def failure(self) -> VeraError | None:
        return self.error or self.unread

    def to_dict(self) -> dict[str, Any]:
        return {
            **({} if self.id is None else {"id": self.id}),
            "query": self.query,
            "provider": self.provider,
            "results": [hit.to_dict(rank) for rank, hit in enumerate(self.results, 1)],
            "attempts": [attempt.to_dict() for attempt in self.attempts],
            "warnings": self.warnings,
            "error": self.error and self.error.to_dict(),
        }


def unread_warning(url: str) -> str:
    """How the warning about a page that could not be read begins."""
    return f"could not read {url}: "


def no_provider_error(attempts: list[Attempt]) -> VeraError:
    return VeraError(
        "no_provider",
        "no search provider is ready." + _listing(attempts) + "\nRun one of these:"
        "\n  vera search -p tavily-keyless QUERY          # search once, with no key"
        "\n  vera providers add tavily-keyless            # and from now on"
        "\n  vera keys set brave                          # or exa, tavily, bigmodel"
        "\n  vera providers add searxng --base-url URL    # your own server",
    )


def total_failure(attempts: list[Attempt]) -> VeraError:
    """Providers that were skipped have no say in the kind of failure."""
    ready = [attempt for attempt in attempts if attempt.status != "no_key"]
    if not ready:
        return no_provider_error(attempts)
    tried = [attempt.status for attempt in ready if attempt.status != "unsupported"] or ["unsupported"]
    alike = len(set(tried)) == 1 or common_exit_code(VeraError(status, "") for status in tried) != 1
    return VeraError(tried[0] if alike else "mixed", "no provider answered." + _listing(attempts))


def _listing(attempts: list[Attempt]) -> str:
    return "".join(f"\n  {attempt}" for attempt in attempts)
