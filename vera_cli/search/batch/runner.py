"""Many searches in one run, in input order."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial

from vera_cli.runtime.cancellation import PROCESS, CancelToken
from vera_cli.runtime.ordered import map_in_order
from vera_cli.runtime.pool import POOL
from vera_cli.search.batch.asking import Asking, Route, Stopping
from vera_cli.search.batch.health import Health
from vera_cli.search.batch.items import Item
from vera_cli.search.batch.receipt import SavedLine
from vera_cli.search.batch.throttle import Throttle
from vera_cli.search.results import Attempt, Hit, SearchResult, no_provider_error
from vera_cli.search.searcher import Searcher

# Finished searches wait behind a slow one. More would keep the jobs busier, and be bought again after a kill.
_AHEAD_PER_JOB = 16
_GRACE_SECONDS = 0.5


class Batch:
    def __init__(self, searcher: Searcher, announce: Callable[[str], None]) -> None:
        """`announce` is told of a long wait, from any thread."""
        self._searcher = searcher
        entries = list(searcher.registry.chain(searcher.options.providers))
        if not any(configured.ready for configured in entries):
            raise no_provider_error(
                [Attempt(configured.id, "no_key", configured.missing_setup) for configured in entries]
            )
        self._routes = {name: Route(call, Throttle(announce), Health()) for name, call in searcher.calls()}

    def run(self, items: Iterable[Item], jobs: int, stop: CancelToken) -> Generator[SearchResult, None, None]:
        """Yield an outcome for each item, in input order.

        Setting `stop` ends it promptly. Requests under way get a moment to come back, and then every answer
        is yielded with the pages that it has so far. Items with no answer are left out.
        """
        with PROCESS.child() as over, stop.child() as begun:
            begun.when_set(lambda: POOL.submit(_set_after_grace, over))
            work = partial(self._work, Stopping(begun, over))
            with closing(
                map_in_order(work, enumerate(items), jobs, jobs * _AHEAD_PER_JOB, begun)
            ) as outcomes:
                yield from (outcome for outcome in outcomes if not (outcome.error and begun.is_set()))

    def _work(self, stopping: Stopping, numbered: tuple[int, Item]) -> SearchResult:
        position, item = numbered
        if item.error:
            outcome = SearchResult(item.query, error=item.error)
        elif item.saved:
            outcome = self._read_owed_pages(item.query, item.saved, stopping.begun)
        else:
            outcome = self._search(position, item, stopping)
        outcome.id, outcome.own_filters = item.id, item.filters_as_json()
        return outcome

    def _search(self, position: int, item: Item, stopping: Stopping) -> SearchResult:
        options = self._searcher.options
        filters = item.filters_over(options.filters)
        asking = Asking(self._routes, options, stopping, position, filters)
        attempts = asking.ask(item.query)
        with stopping.begun.child(asking.clock.remaining) as token:
            return self._searcher.conclude(item.query, attempts, filters, token, keep_owed=True)

    def _read_owed_pages(self, query: str, saved: SavedLine, stop: CancelToken) -> SearchResult:
        from vera_cli.search.visits import revisit

        options, pages, receipt = self._searcher.options, self._searcher.pages, saved.receipt()
        assert pages, "pages are owed only when the options ask for them"
        outcome = SearchResult(query, [Hit("", url, "", None, "") for url in receipt.urls], amends=saved)
        with stop.child(options.deadline) as token:
            revisit(outcome, receipt.owed_pages(options), bool(receipt.read), pages, token)
        return outcome


def _set_after_grace(over: CancelToken) -> None:
    over.wait(_GRACE_SECONDS)
    over.set()
