"""Runs a batch, a list or a crawl from the command line: progress, notices, the summary and signals."""

import os
import stat
from collections.abc import Callable
from typing import Any

from vera_cli.api import Run, Summary, Vera
from vera_cli.cli.console import NOTICES, STDERR, STDOUT, Progress, tell
from vera_cli.cli.reporter import Reporter
from vera_cli.cli.session import open_vera
from vera_cli.cli.shutdown import graceful_shutdown

_SKIPPED = {
    "outside": "outside {scope}",
    "redirected_away": "redirected out of the crawl",
    "excluded": "excluded",
    "logout": "that would log out",
    "robots": "forbidden by robots.txt",
    "not_a_document": "not documents",
    "no_content": "with no text",
    "no_match": "with nothing that matches --find",
    "dead_link": "already dead",
    "duplicate": "leading to another page",
    "dead_canonical": "named as canonical but not there",
    "trap": "in what looks like an endless series",
}


def run(start: Callable[[Vera], Run[Any]], options: dict[str, Any], noun: str, is_site: bool = False) -> int:
    """Returns the exit code. A signal ends the run with all that is finished written."""
    is_alert, is_file = options.get("new") is not None, isinstance(options["output"], str)
    NOTICES.holding = is_alert and not STDERR.is_terminal  # under cron, any word is a mail
    may_block = not (is_file or stat.S_ISREG(os.fstat(STDOUT.descriptor).st_mode))
    reporter = Reporter(options)
    with open_vera().cancellable() as vera, graceful_shutdown(may_block, vera.close), start(vera) as results:
        summary = results.summary
        try:
            with Progress(noun, summary) as progress:
                saved = 0
                for result in results:
                    with progress.aside():
                        if summary.saved == saved:  # what an earlier run did has been told
                            reporter.report(result)
                    saved = summary.saved
        finally:
            reporter.tell_counts()
            if is_site or options.get("output_dir"):
                _tell_site(summary, is_saving=bool(options["output_dir"]))
    if not (is_site or options.get("output_dir")):
        _tell_list(summary, noun.lower(), options)
    return summary.exit_code


def _tell_list(summary: Summary, noun: str, options: dict[str, Any]) -> None:
    is_alert, is_file = options.get("new") is not None, isinstance(options["output"], str)
    if (count := summary.skipped["empty"]) and not is_alert:
        rows = "1 row was" if count == 1 else f"{count} rows were"
        verb, needs = ("searched", "query") if noun == "queries" else ("read", "URL")
        tell(f"vera: {rows} not {verb}, since a cell that the {needs} needs is empty.")
    if count := summary.skipped["not_a_document"]:
        tell(f"vera: files that are not documents were left out: {count}.")
    if summary.failed and (summary.done > 1 or noun == "queries"):
        advice = " Run again with --resume to repeat them." * is_file
        tell(f"vera: {summary.failed} of {summary.pages} {noun} failed.{advice}")
    if is_alert and 0 < summary.saved == summary.done:  # silence would mean "nothing new"
        tell(
            f"vera: {options['output']} is complete, so nothing was asked for. For what is new, move it away."
        )


def _tell_site(summary: Summary, is_saving: bool) -> None:
    if not (summary.pages or summary.skipped["no_match"]):
        return
    read = f"{summary.new + summary.unchanged} read"
    if is_saving:
        read = f"{summary.new} new, {summary.changed} changed, {summary.unchanged} unchanged"
        read += f", {summary.gone} gone" if summary.gone else ""
    skipped = ", ".join(
        f"{summary.skipped[reason]} {words.format(scope=summary.scope)}"
        for reason, words in _SKIPPED.items()
        if summary.skipped[reason]
    )
    tell(f"Pages: {read}, {summary.failed} failed." + (skipped and f"\nSkipped: {skipped}."))
