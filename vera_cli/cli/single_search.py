"""Runs `vera search` for one query."""

from typing import Any

from vera_cli.api import SearchResult, VeraError
from vera_cli.cli.console import STDOUT
from vera_cli.cli.reporter import Reporter
from vera_cli.cli.session import open_vera
from vera_cli.formats import Layout, make_format
from vera_cli.text import one_line


def run_search(query: str, options: dict[str, Any], started: float) -> int:
    """Returns the exit code."""
    reporter, found = Reporter(options), None
    try:
        with open_vera().searching(query, started=started, **options) as found:
            reporter.report(found, is_in_list=False)
    except VeraError as error:
        if isinstance(error.result, SearchResult):
            reporter.report(error.result, is_in_list=False)
        if found or options["exec"] is not None or error.message.startswith("cannot write to standard"):
            raise
        # It could not begin, so there is nothing for a file.
        is_printed = options["new"] is None and options["output"] is STDOUT
        found = print_failure(one_line(query), error, options["format"] or "json", is_printed)
        reporter.report(found, is_in_list=False)
    return found.failure.exit_code if found.failure else 0


def print_failure(query: str, error: VeraError, name: str = "json", is_marked: bool = False) -> SearchResult:
    found = SearchResult(query, error=error)
    STDOUT.write(make_format(Layout(name, is_list=False, marks_failure=is_marked), STDOUT).render(found))
    return found
