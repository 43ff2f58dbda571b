"""Runs `vera search --batch`."""

from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from vera_cli import limits
from vera_cli.cli.output.batch_reporter import BatchReporter
from vera_cli.cli.output.console import STDERR, Progress, tell
from vera_cli.cli.run.search import Given, make_formatter, open_output, prepare
from vera_cli.cli.run.winding_down import winding_down
from vera_cli.runtime.cancellation import PROCESS
from vera_cli.runtime.lines import read_lines
from vera_cli.search.batch.items import parse_items
from vera_cli.search.batch.journal import Journal
from vera_cli.search.batch.runner import Batch
from vera_cli.store.files import locked
from vera_cli.store.seen import Alert

_URLS_AT_ONCE = 5000


def run_batch(given: Given) -> int:
    formatter, path = make_formatter(given), given["output"]
    items = parse_items(read_lines(given["batch"]))
    searcher, alert = prepare(given, PROCESS)
    progress = Progress("Queries")

    def announce(message: str) -> None:
        if not alert or STDERR.is_terminal:
            progress.announce(message)

    batch = Batch(searcher, announce)
    notices = searcher.registry.notices
    resumable = bool(path) and formatter.name == "json"
    succeeded = False
    with ExitStack() as stack:
        if resumable:
            stack.enter_context(locked(Path(path).resolve(), seconds=0))
        with open_output(given, keep_empty=lambda: succeeded and not alert) as output:
            journal = Journal(Path(path), searcher.options) if given["resume"] else None
            if journal:
                items = journal.unfinished(items)
                if alert:
                    _mark_seen(journal, alert)
                if count := journal.without_addresses:
                    notices = [*notices, f"{count} lines of {path} have no URLs, so their pages stay unread"]
            with winding_down(output) as stop:
                reporter = BatchReporter(formatter, output, alert, searcher.options, stop)
                reporter.notify(notices)
                with progress, closing(batch.run(items, given["jobs"], stop)) as outcomes:
                    for outcome in outcomes:
                        with progress.step(bool(outcome.failure)):
                            reporter.report(outcome, limits.LOCK_SECONDS)
            succeeded = not reporter.failed
        if journal:  # with the output closed, since Windows cannot replace an open file
            journal.tidy()
    reporter.sum_up(" Run again with --resume to repeat them." if resumable else "")
    if journal and alert and not reporter.done and Path(path).exists():  # silence would mean "nothing new"
        tell(f"vera: {path} is complete, so nothing was searched. To look for new hits, move it away.")
    return 1 if reporter.failed else 0


def _mark_seen(journal: Journal, alert: Alert) -> None:
    """A kill may have come between saving hits and marking them."""
    urls = journal.saved_urls()
    while some := list(islice(urls, _URLS_AT_ONCE)):
        alert.remember(some)
