"""Sets up a list of addresses as a watch."""

from collections.abc import Generator, Iterable
from functools import partial

from vera_cli.alerts.handover import Handover
from vera_cli.alerts.pages import NewPages
from vera_cli.alerts.rounds import in_rounds
from vera_cli.alerts.watcher import Watcher
from vera_cli.options import FetchManyOptions
from vera_cli.pages.address import shown_address
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader, job_count
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.rounds import Job, in_time
from vera_cli.store.seen import Alert
from vera_cli.store.state import State


def watch(
    reader: PageReader,
    urls: Iterable[str],
    options: FetchManyOptions,
    state: State,
    stop: CancelToken,
    marks_first: bool,
) -> Generator[Page]:
    """`reader` gives whole pages."""
    reader.config.refuse_if_readonly("fetch")
    watcher = Watcher(alert := Alert(state, options["new"] or ""), reader, options)
    news = NewPages(alert, watcher, options["exec"] is not None)
    handover = Handover(news, options, stop, options["max_time"])

    def fetch(left: Iterable[str], token: CancelToken) -> Generator[Page]:
        return reader.fetch_all(left, options["jobs"], token, watcher.visit)

    job: Job[Page] = partial(fetch, map(str, urls))
    if options["max_time"]:
        terms = news.alert, options["baseline"], job_count(options["jobs"])
        job = partial(in_rounds, *terms, map(str, urls), shown_address, fetch, lambda page: page.url)
    return handover.each(in_time(job, options["max_time"]), marks_first)
