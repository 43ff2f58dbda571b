"""Prints outcomes: the results to the output, and to stderr whatever the format has no place for."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from vera_cli.cli.output.console import STDERR, Output, tell
from vera_cli.cli.output.formats import Formatter
from vera_cli.search.results import SearchResult

if TYPE_CHECKING:
    from vera_cli.store.seen import Alert


class Reporter:
    def __init__(self, formatter: Formatter, output: Output, alert: "Alert | None" = None) -> None:
        self._output = output
        self._formatter = formatter
        self._alert = alert

    def report(self, outcome: SearchResult, seconds: float) -> None:
        """`seconds` is how long an alert may wait for an overlapping run to finish printing."""
        has_news = True
        if not self._alert or outcome.error or outcome.amends:
            self._write(outcome)
        else:
            with self._turn(self._alert, seconds):
                outcome.results = [hit for hit in outcome.results if not self._alert.has_seen(hit.url)]
                if has_news := bool(outcome.results):
                    self._write(outcome)
                    self._alert.remember(hit.url for hit in outcome.results)
                else:
                    outcome.unread = None
                    self._write_no_news(outcome)
        if has_news or STDERR.is_terminal:  # under cron, any word is a mail
            self._tell(outcome)

    def _turn(self, alert: "Alert", seconds: float) -> AbstractContextManager[object]:
        return alert.turn(max(seconds, 0.1))

    def _write(self, outcome: SearchResult) -> None:
        self._output.write(self._formatter.render(outcome, self._output))

    def _write_no_news(self, outcome: SearchResult) -> None:
        """An alert with nothing new prints nothing."""

    def _tell(self, outcome: SearchResult) -> None:
        for notice in dict.fromkeys(
            filter(None, (*outcome.warnings, self._fallback(outcome), outcome.failure))
        ):
            tell(f"vera: {notice}")

    def _fallback(self, outcome: SearchResult) -> str | None:
        """Who failed before one answered, for the formats that do not show it."""
        failures = [str(attempt) for attempt in outcome.attempts if attempt.status != "ok"]
        if failures and not outcome.error and self._formatter.name not in ("json", "table"):
            return f"{outcome.provider} answered; {'; '.join(failures)}"
        return None
