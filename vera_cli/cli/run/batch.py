"""Runs `vera search --batch`."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from vera_cli.api import SearchResult, VeraError
from vera_cli.cli.output.batch_reporter import BatchReporter
from vera_cli.cli.output.console import NOTICES, STDERR, STDOUT, Progress, tell
from vera_cli.cli.output.destination import Printing, check_destination, open_output
from vera_cli.cli.output.formats import make_formatter
from vera_cli.cli.run.command import hand_to_command
from vera_cli.cli.run.resuming import Resuming
from vera_cli.cli.run.winding_down import winding_down
from vera_cli.cli.session import open_vera
from vera_cli.options import SearchManyOptions
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.search.batch.items import Item
from vera_cli.search.batch.receipt import was_skipped
from vera_cli.search.batch.source import WORKBOOK_SUFFIX, Source, open_source


def run_batch(path: str, options: SearchManyOptions, printing: Printing) -> int:
    """Returns the exit code."""
    formatter, is_alert = make_formatter(printing, options), options["new"] is not None
    NOTICES.holding = is_alert and not STDERR.is_terminal  # under cron, any word is a mail
    succeeded = False
    if for_command := options["exec"] is not None:
        hand_to_command(options, formatter.render, lambda: formatter.encoding)

    def unfinished() -> Iterator[Item]:
        yield from resuming.unfinished(source.items)

    with open_vera().cancellable() as vera, ExitStack() as stack:
        # First, so that what these refuse is refused before any file is made.
        searching = vera.searching_many(unfinished(), resumed=printing.resume, **options)
        check_destination(printing, is_alert)
        source = _open_in_time(path, options, printing)
        if source.heading:
            printing = _for_a_table(printing)
            formatter.name = printing.format_name
        resuming = Resuming(printing, options, formatter)
        for notice in source.notices:
            NOTICES.add(notice)
        for_terminal = STDOUT.is_terminal and printing.output is None and not for_command
        formatter.follow(source, is_alert, for_terminal)
        stack.enter_context(resuming.holding_file())
        with open_output(printing, is_alert, lambda: succeeded, formatter.encoding) as output:
            resuming.take_stock(vera.home)
            reporter = BatchReporter(formatter, None if for_command else output, is_alert)
            with winding_down(output, vera.close), Progress("Queries") as progress, searching as results:
                for found in _with_advice(results, printing):
                    with progress.step(bool(found.failure) and not was_skipped(found)):
                        resuming.record(found)
                        reporter.report(found)
            if source.heading and not (is_alert or for_command):  # a table with no rows still has its header
                output.write(formatter.begin())
            succeeded = not progress.failed
        resuming.tidy()  # with the output closed, since Windows cannot replace an open file
    reporter.tell_repeated_failures()
    if progress.failed:
        advice = " Run again with --resume to repeat them." if printing.resumable else ""
        tell(f"vera: {progress.failed} of {progress.done} queries failed.{advice}")
    if is_alert and not progress.done and resuming.had_answers:  # silence would mean "nothing new"
        tell(f"vera: {printing.output} is complete, so nothing was searched. For new hits, move it away.")
    return 1 if progress.failed else 0


def _for_a_table(printing: Printing) -> Printing:
    """With the format that the name of the output asks for."""
    if WORKBOOK_SUFFIX.fullmatch(printing.suffix):
        raise VeraError(
            "usage",
            f"vera cannot write a workbook such as {printing.output}",
            "Name it .csv, which opens as one.",
        )
    if printing.suffix in (".csv", ".tsv") and not (printing.format or printing.as_json):
        return printing._replace(format=printing.suffix[1:])
    return printing


def _open_in_time(path: str, options: SearchManyOptions, printing: Printing) -> Source:
    """Input from a pipe may be slow to come."""
    opening = partial(open_source, path, options["query"], NOTICES.add, printing.encoding, printing.as_list)
    if (seconds := options["max_time"]) is None:
        return opening()
    try:
        return CancelToken(seconds).run(opening)
    except Expired:
        raise VeraError("max_time", f"the input had not come within --max-time {seconds:g}") from None


def _with_advice(results: Iterator[SearchResult], printing: Printing) -> Iterator[SearchResult]:
    try:
        yield from results
    except VeraError as error:
        if error.kind == "max_time" and printing.resumable:
            raise VeraError(error.kind, error.text, "Run again with --resume to go on.") from None
        raise
