"""A whole search: ask the providers, then filter, rank and visit the hits."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from vera_cli.errors import VeraError
from vera_cli.registry.catalog import Registry
from vera_cli.registry.configured import ConfiguredProvider
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.sdk.types import Filters
from vera_cli.search import ranking
from vera_cli.search.query import SearchPlan, check_query
from vera_cli.search.race import race
from vera_cli.search.results import Attempt, SearchResult, total_failure
from vera_cli.search.session import ProviderSession
from vera_cli.store.ledger import end_cooldown
from vera_cli.text import one_line

if TYPE_CHECKING:
    from vera_cli.pages.reader import PageReader


class Searcher:
    def __init__(
        self,
        registry: Registry,
        options: SearchPlan,
        pages: "PageReader | None" = None,
        has_seen: Callable[[str], bool] | None = None,
    ) -> None:
        registry.config.refuse_if_readonly("search")
        self.registry = registry
        self.options = options
        self.pages = pages
        self._has_seen = has_seen
        self._blocked = registry.config.ranking.get("block", ())

    def search(self, typed: str, token: CancelToken) -> SearchResult:
        """A failure is part of the outcome, not an exception."""
        try:
            query = check_query(typed)
            attempts = race(query, self.calls(), self.options, token)
            outcome = self.conclude(query, attempts, self.options.filters, token)
        except VeraError as error:
            outcome = SearchResult(one_line(typed), error=error)
        outcome.warnings[:0] = dict.fromkeys(self.registry.notices)
        return outcome

    def calls(self) -> Iterator[tuple[str, ProviderSession]]:
        options = self.options
        extra_hits = any((options.rank, options.read, options.merge, self._blocked))
        for configured in self.registry.chain(options.providers, None if options.merge else options.hedge):
            yield configured.id, ProviderSession(configured, options, extra_hits)

    def conclude(
        self,
        query: str,
        attempts: list[Attempt],
        filters: Filters,
        token: CancelToken,
        keep_owed: bool = False,
    ) -> SearchResult:
        """Choose the hits and visit them. With `keep_owed`, an unreadable hit that none replaces stays."""
        options, outcome = self.options, SearchResult(query, attempts=attempts)
        answers = outcome.answers if options.merge else outcome.answers[:1]
        if not answers:
            outcome.error = total_failure(attempts)
            return outcome
        outcome.warnings += [warning for answer in answers for warning in answer.warnings]
        found = ranking.fuse(answers) if options.merge else answers[0].hits
        hits = [hit for hit in found if ranking.passes(hit, filters, self._blocked)]
        if found and not hits:
            outcome.warnings.append(f"the filters or the block list removed all {len(found)} hits")
        if options.rank:
            hits = ranking.rank(hits, options.count, self.registry.config.ranking.get("boost", ()))
        outcome.results, extra_hits = hits[: options.count], hits[options.count :]
        if self._has_seen:
            outcome.results = [hit for hit in outcome.results if not self._has_seen(hit.url)]
        if self.pages:
            from vera_cli.search.visits import visit

            # For an alert, a hit from further down would look new only because another page failed.
            visit(outcome, None if self._has_seen else extra_hits, self.pages, options, token, keep_owed)
        return outcome


def verify(registry: Registry, configured: ConfiguredProvider, token: CancelToken) -> Attempt:
    """One small search, which also ends the provider's cooldown."""
    registry.config.refuse_if_readonly("verify a provider")
    end_cooldown(configured.id)
    options = SearchPlan(count=1)
    with token.child(options.deadline) as limited:
        return race(
            "python",
            [(configured.id, ProviderSession(configured, options, extra_hits=False))],
            options,
            limited,
        )[0]
