"""Runs `vera search --batch`."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from vera_cli.cli.output.batch_reporter import BatchReporter
from vera_cli.cli.output.console import NOTICES, STDERR, Progress, tell
from vera_cli.cli.output.destination import Printing, open_output
from vera_cli.cli.output.formats import make_formatter
from vera_cli.cli.run.winding_down import winding_down
from vera_cli.cli.session import open_vera
from vera_cli.options import SearchManyOptions
from vera_cli.runtime.lines import read_lines
from vera_cli.search.batch.items import Item, parse_items
from vera_cli.search.batch.journal import Journal
from vera_cli.search.batch.receipt import PagesWanted
from vera_cli.store.files import locked
from vera_cli.store.seen import Alert

_URLS_AT_ONCE = 5000


def run_batch(source: str, options: SearchManyOptions, printing: Printing) -> int:
    """Returns the exit code."""
    formatter, path = make_formatter(printing, options), Path(printing.output or "")
    items, is_alert = parse_items(read_lines(source)), options["new"] is not None
    NOTICES.holding = is_alert and not STDERR.is_terminal  # under cron, any word is a mail
    journal, succeeded = None, False

    def unfinished() -> Iterator[Item]:
        yield from journal.unfinished(items) if journal else items

    with open_vera().cancellable() as vera, ExitStack() as stack:
        # First, so that what it refuses is refused before any file is made.
        searching = vera.searching_many(unfinished(), **options)
        if printing.resumable:
            stack.enter_context(locked(path.resolve(), seconds=0))
        with open_output(printing, is_alert, lambda: succeeded) as output:
            if printing.resume:
                alert = None if options["new"] is None else Alert(vera.home.state, options["new"])
                wanted = PagesWanted(options["read"] or 0, options["metadata"], formatter.fields)
                journal = _open_journal(path, wanted, alert)
            reporter = BatchReporter(formatter, output, is_alert)
            with winding_down(output, vera.close), Progress("Queries") as progress, searching as results:
                for found in results:
                    with progress.step(bool(found.failure)):
                        reporter.report(found)
            succeeded = not progress.failed
        if journal:  # with the output closed, since Windows cannot replace an open file
            journal.tidy()
    reporter.tell_repeated_failures()
    if progress.failed:
        advice = " Run again with --resume to repeat them." if printing.resumable else ""
        tell(f"vera: {progress.failed} of {progress.done} queries failed.{advice}")
    if journal and is_alert and not progress.done and path.exists():  # silence would mean "nothing new"
        tell(f"vera: {path} is complete, so nothing was searched. To look for new hits, move it away.")
    return 1 if progress.failed else 0


def _open_journal(path: Path, wanted: PagesWanted, alert: Alert | None) -> Journal:
    journal = Journal(path, wanted)
    if alert:  # a kill may have come between saving hits and marking them
        urls = journal.saved_urls()
        while some := list(islice(urls, _URLS_AT_ONCE)):
            alert.remember(some)
    if count := journal.without_addresses:
        NOTICES.add(f"{count} lines of {path} have no URLs, so their pages stay unread")
    return journal
