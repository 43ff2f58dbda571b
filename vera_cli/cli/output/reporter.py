"""Prints a search's results to the output, and to stderr whatever the format has no place for."""

from vera_cli.api import Page, SearchResult
from vera_cli.cli.output.console import STDERR, Output, tell
from vera_cli.cli.output.formats import Formatter
from vera_cli.cli.output.page_text import cut_notice


class Reporter:
    def __init__(self, formatter: Formatter, output: Output | None, is_alert: bool = False) -> None:
        """There is no `output` where a command gets the results."""
        self._output = output
        self._formatter = formatter
        self._is_alert = is_alert

    def report(self, found: SearchResult) -> None:
        has_news = bool(not self._is_alert or found.results or found.error)
        if has_news or self._records_no_news():
            self._write(found)
        if has_news or STDERR.is_terminal:  # under cron, any word is a mail
            self._tell(found)

    def _records_no_news(self) -> bool:
        """Whether an alert that has nothing new is written all the same."""
        return False

    def _write(self, found: SearchResult) -> None:
        if self._output:
            self._output.write(self._formatter.render(found, self._output))

    def _tell(self, found: SearchResult) -> None:
        cuts = (f"{page.url}: {cut_notice(page, of_hit=True)}" for page in self._cut_pages(found))
        notices = (*found.warnings, *cuts, self._fallback(found), found.failure and found.failure.text)
        for notice in dict.fromkeys(filter(None, notices)):
            tell(f"vera: {notice}")

    def _cut_pages(self, found: SearchResult) -> list[Page]:
        """Those to tell of. A terminal shows the marks, and beside a command any word is a mail from cron."""
        if not self._output or (self._output.is_terminal and self._formatter.name in ("table", "markdown")):
            return []
        return [hit.page for hit in found.results if hit.page and hit.page.truncated]

    def _fallback(self, found: SearchResult) -> str | None:
        """Who failed before one answered, for the formats that do not show it."""
        failures = [str(attempt) for attempt in found.attempts if attempt.status != "ok"]
        if failures and not found.error and self._formatter.name not in ("json", "table"):
            return f"{found.provider} answered; {'; '.join(failures)}"
        return None
