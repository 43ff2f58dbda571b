"""Many searches in one run, in input order."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial

from vera_cli.options import SearchManyOptions
from vera_cli.runtime.cancellation import CancelToken, Clock
from vera_cli.runtime.pool import POOL
from vera_cli.runtime.scheduler import Scheduler
from vera_cli.search.batch.asking import Asking, Route, Stopping
from vera_cli.search.batch.health import Health
from vera_cli.search.batch.items import Item, as_items, fitted
from vera_cli.search.batch.purchases import Purchases
from vera_cli.search.batch.receipt import BatchLine, PagesWanted, SavedLine
from vera_cli.search.batch.table import Table
from vera_cli.search.batch.template import Template
from vera_cli.search.batch.throttle import Throttle
from vera_cli.search.results import Attempt, Hit, SearchResult, no_provider_error
from vera_cli.search.searcher import Searcher

_GRACE_SECONDS = 0.5


class Batch:
    """`announce` is told of a long wait, from any thread. Setting `abort` ends everything at once."""

    def __init__(
        self,
        searcher: Searcher,
        options: SearchManyOptions,
        announce: Callable[[str], object],
        abort: CancelToken,
    ) -> None:
        self._options = options
        self.searcher = searcher
        self._abort = abort
        self._announce = announce
        self._template = None if options["query"] is None else Template(options["query"])
        self._purchases = Purchases()
        self._wanted = PagesWanted(searcher.plan.read, searcher.plan.metadata)
        tried = list(searcher.registry.chain(searcher.plan.providers))
        if not any(configured.ready for configured in tried):
            raise no_provider_error([Attempt(one.id, "no_key", one.missing_setup) for one in tried])
        self._routes = {
            name: Route(session, Throttle(announce), Health()) for name, session in searcher.sessions()
        }

    def items(self, queries: Iterable[object]) -> Iterable[Item]:
        """A template that fits no row is refused here, before any request."""
        if isinstance(queries, Table):
            for notice in fitted(queries, self._template).notices:
                self._announce(notice)
        return as_items(queries, self._template)

    def run(self, items: Iterable[Item], stop: CancelToken) -> Generator[SearchResult]:
        """Yield a result for each item, in input order.

        Setting `stop` ends it promptly. Requests under way get a moment to come back, and then every answer
        is yielded with the pages that it has so far. Queries with no answer are left out.
        """
        with (
            self._abort.child() as over,
            stop.child() as begun,
            begun.on_set(partial(self._allow_grace, over)),
        ):
            work, jobs = partial(self._work, Stopping(begun, over)), self._options["jobs"]
            scheduler = Scheduler[tuple[int, Item], SearchResult](lambda item, *_: work(item), jobs)
            with closing(scheduler.run(enumerate(items), begun)) as results:
                yield from (found for _, found in results if not (found.error and begun.is_set()))

    def _allow_grace(self, over: CancelToken) -> None:
        def end_after_grace() -> None:
            over.wait(_GRACE_SECONDS)
            over.set()

        if not self._abort.is_set():
            POOL.submit(end_after_grace)

    def _work(self, stopping: Stopping, numbered: tuple[int, Item]) -> SearchResult:
        position, item = numbered
        if item.error:
            found = SearchResult(item.query, error=item.error)
        elif item.saved:
            found = self._read_owed_pages(item, item.saved, stopping.begun)
        else:
            found = self._search(position, item, stopping)
        found.id, found.row = item.id, item.row
        found.line = BatchLine(self._wanted, item.filters.as_json(), item.saved)
        return found

    def _search(self, position: int, item: Item, stopping: Stopping) -> SearchResult:
        plan = self.searcher.plan
        filters = item.filters.over(plan.filters)
        asking = Asking(self._routes, plan, stopping, position, filters)
        question = ascii((item.query, filters.as_json()))
        attempts = self._purchases.once(question, partial(asking.ask, item.query))
        # To wait for another row's answer takes no time from this row's pages.
        clock = asking.clock if asking.has_asked else Clock(plan.deadline, stopping.begun)
        return self.searcher.conclude(item.query, attempts, filters, clock, item.is_row)

    def _read_owed_pages(self, item: Item, saved: SavedLine, stop: CancelToken) -> SearchResult:
        receipt = saved.receipt
        hits = [Hit("", url, "", None, "", rank=rank) for rank, url in receipt.urls.items()]
        found = SearchResult(item.query, hits)
        if owed := item.owed_pages:
            with self.searcher.visitor(Clock(self.searcher.plan.deadline, stop)) as visitor:
                visitor.revisit(found, owed, self.searcher.plan, saved.chars_besides(owed))
        if receipt.read:
            found.unread = None
        return found
