"""Runs `vera search` for one query."""

from contextlib import ExitStack

from vera_cli.api import SearchResult, VeraError
from vera_cli.cli.output.console import STDOUT
from vera_cli.cli.output.destination import Printing, open_output
from vera_cli.cli.output.formats import Formatter, make_formatter
from vera_cli.cli.output.reporter import Reporter
from vera_cli.cli.session import open_vera
from vera_cli.options import SearchOptions
from vera_cli.text import one_line


def run_search(query: str, options: SearchOptions, printing: Printing, started: float) -> int:
    """Returns the exit code."""
    if options["exec"] is not None:
        return _search_for_command(query, options, printing, started)
    is_alert, answered = options["new"] is not None, False
    with ExitStack() as stack:
        try:
            formatter = make_formatter(printing, options)
            output = stack.enter_context(open_output(printing, is_alert, lambda: answered))
            found = stack.enter_context(open_vera().searching(query, started=started, **options))
            reporter = Reporter(formatter, output, is_alert)
        except VeraError as error:  # it could not begin, so there is nothing for a file
            found = SearchResult(one_line(query), error=error)
            reporter = Reporter(
                Formatter(
                    printing.format_name, [], [], False, False, not is_alert and printing.output is None
                ),
                STDOUT,
            )
        reporter.report(found)
        answered = not found.error
    return found.failure.exit_code if found.failure else 0


def _search_for_command(query: str, options: SearchOptions, printing: Printing, started: float) -> int:
    from vera_cli.cli.run.command import hand_to_command

    formatter = make_formatter(printing, options)
    reporter = Reporter(formatter, None, is_alert=options["new"] is not None)
    hand_to_command(options, formatter.render)
    try:
        with open_vera().searching(query, started=started, **options) as found:
            reporter.report(found)
    except VeraError as error:
        if isinstance(error.result, SearchResult):
            reporter.report(error.result)
        raise
    return found.failure.exit_code if found.failure else 0


def print_usage_error(message: str) -> None:
    """The JSON value for a search whose options could not be parsed."""
    STDOUT.write(STDOUT.json(SearchResult("", error=VeraError("usage", message)).to_dict()))
