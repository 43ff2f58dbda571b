"""A whole search: ask the providers, then filter, rank and visit the hits."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from vera_cli.errors import VeraError
from vera_cli.net.transport import Network
from vera_cli.registry.catalog import Registry
from vera_cli.runtime.cancellation import CancelToken, Clock
from vera_cli.sdk.types import Filters
from vera_cli.search import ranking
from vera_cli.search.query import SearchPlan, check_query
from vera_cli.search.race import race
from vera_cli.search.results import Attempt, Hit, SearchResult, numbered, total_failure
from vera_cli.search.session import ProviderSession
from vera_cli.text import one_line
from vera_cli.wording import naming

if TYPE_CHECKING:
    from vera_cli.pages.reader import PageReader
    from vera_cli.search.hit_reader import HitReader
    from vera_cli.store.seen import Alert


class Searcher:
    """Carries out one plan, for one query or for each of a batch."""

    def __init__(
        self,
        registry: Registry,
        plan: SearchPlan,
        network: Network,
        pages: PageReader | None = None,
        alert: Alert | None = None,
    ) -> None:
        self.registry = registry
        self.plan = plan
        self._pages = pages
        self._network = network
        self.alert = alert

    def search(self, typed: str, token: CancelToken) -> SearchResult:
        """The result of one query. A failure is part of it, not an exception."""
        try:
            query = check_query(typed)
            calls = ((name, session.attempt) for name, session in self.sessions())
            found, reserve = self.choose_hits(query, race(query, calls, self.plan, token), self.plan.filters)
            if self._pages and found.results:
                self.read_hits(found, reserve, token)
        except VeraError as error:
            found = SearchResult(one_line(typed) if isinstance(typed, str) else "", error=error)
        found.warnings[:0] = dict.fromkeys(self.registry.notices)
        return found

    def sessions(self) -> Iterator[tuple[str, ProviderSession]]:
        """The providers to try, in order. Each is loaded only when it is reached."""
        plan, state = self.plan, self.registry.home.state
        wants_extra_hits = any((plan.rank, plan.read, plan.merge, plan.blocked))
        for configured in self.registry.chain(plan.providers, plan.hedge):
            yield configured.id, ProviderSession(configured, plan, state, self._network, wants_extra_hits)

    def choose_hits(
        self, query: str, attempts: list[Attempt], filters: Filters
    ) -> tuple[SearchResult, list[Hit]]:
        """The result, and the further hits that may stand in for one that cannot be read."""
        plan, found = self.plan, SearchResult(query, attempts=attempts)
        answers = found.answers if plan.merge else found.answers[:1]
        if not answers:
            found.error = total_failure(attempts)
            return found, []
        found.warnings += [warning for answer in answers for warning in answer.warnings]
        offered = ranking.fuse(answers) if plan.merge else answers[0].hits
        hits = [hit for hit in offered if ranking.passes(hit, filters, plan.blocked)]
        if offered and not hits:
            found.warnings.append(f"the filters or the block list removed all {len(offered)} hits")
        if plan.rank:
            hits = ranking.rank(hits, plan.count, self.registry.config.ranking.get("boost", ()), answers)
        hits = numbered(hits)
        found.results = hits[: plan.count]
        with suppress(VeraError):  # this only saves visits; the hand-over checks again, and reports
            found.results = self._unseen(found.results)
            if self.alert and len(found.results) == plan.count > 1 and self.alert.has_seen_any():
                found.warnings.append(
                    naming("count", f"all {plan.count} hits are new, so a larger ", " may find more")
                )
        return found, hits[plan.count :]

    def read_hits(self, found: SearchResult, reserve: list[Hit] | None, time: CancelToken | Clock) -> None:
        """A batch gives a clock, and keeps hits whose pages it owes."""
        with self.hit_reader(time) as reader:
            # For an alert, a hit from further down would look new only because another page failed.
            reader.visit(found, None if self.alert else reserve, self.plan, keep_owed=isinstance(time, Clock))

    @contextmanager
    def hit_reader(self, time: CancelToken | Clock) -> Iterator[HitReader]:
        """A clock stands still while a page waits for its host, which other queries may keep busy."""
        from vera_cli.search.hit_reader import HitReader

        assert self._pages, "pages are visited only when the options ask for them"
        if isinstance(time, Clock):
            with time.token() as token:
                yield HitReader(self._pages, token, time.standing_still)
        else:
            yield HitReader(self._pages, time)

    def _unseen(self, hits: list[Hit]) -> list[Hit]:
        return [hit for hit in hits if not self.alert.has_seen(hit.url)] if self.alert else hits
