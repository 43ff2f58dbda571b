"""Sets up a search or a batch as an alert, or for a command."""

import json
from collections.abc import Generator, Iterable
from functools import partial
from typing import TYPE_CHECKING

from vera_cli.alerts.handover import Handover
from vera_cli.alerts.hits import NewHits
from vera_cli.options import SearchManyOptions, SearchOptions
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.rounds import Job, in_time
from vera_cli.search.results import SearchResult
from vera_cli.search.searcher import Searcher

if TYPE_CHECKING:
    from vera_cli.search.batch.items import Item
    from vera_cli.search.batch.runner import Batch


def handover_of_search(
    searcher: Searcher, options: SearchOptions, stop: CancelToken
) -> Handover[SearchResult]:
    return Handover(_news(searcher, options, stop, alone=True), options, stop)


def hand_over_batch(
    batch: Batch,
    items: Iterable[Item],
    options: SearchManyOptions,
    stop: CancelToken,
    marks_first: bool,
    resumed: bool,
) -> Generator[SearchResult]:
    """A batch that is `resumed` from a file already knows what is left, and must keep its order."""
    news = _news(batch.searcher, options, stop, alone=False)
    job: Job[SearchResult] = partial(batch.run, items)
    if news and options["max_time"] and not resumed:
        from vera_cli.alerts.rounds import in_rounds

        job = partial(
            in_rounds,
            news.alert,
            options["baseline"],
            options["jobs"],
            items,
            _name_of_item,
            batch.run,
            _name_of_answer,
        )
    handover = Handover(news, options, stop, options["max_time"])
    return handover.each(in_time(job, options["max_time"]), marks_first)


def _news(searcher: Searcher, options: SearchOptions, stop: CancelToken, alone: bool) -> NewHits | None:
    if not searcher.alert:
        return None
    return NewHits(searcher.alert, alone, options["exec"] is not None, searcher.plan.read, stop)


def _name_of_item(item: Item) -> str:
    return json.dumps([item.query, item.filters.as_json()])


def _name_of_answer(found: SearchResult) -> str:
    return json.dumps([found.query, found.line and found.line.filters])
