"""Prints the results of a batch, and tells each kind of trouble once."""

import os
import re
from collections import Counter
from contextlib import suppress

from vera_cli.api import SearchResult
from vera_cli.cli.output.console import NOTICES, STDOUT, Output, tell
from vera_cli.cli.output.formats import Formatter
from vera_cli.cli.output.marks import allowing_more
from vera_cli.cli.output.reporter import Reporter
from vera_cli.search.batch.receipt import was_skipped
from vera_cli.text import one_line

_REMEMBERED = 1000


class BatchReporter(Reporter):
    def __init__(self, formatter: Formatter, output: Output | None, is_alert: bool) -> None:
        super().__init__(formatter, output, is_alert)
        self._skipped = 0
        self._cut: Counter[str] = Counter()  # by the advice
        self._told: dict[object, str] = {}
        self._failures: Counter[object] = Counter()

    def report(self, found: SearchResult) -> None:
        if not was_skipped(found):
            super().report(found)
        elif not self._is_alert or self._records_no_news():  # it is no news, and no trouble to tell of
            self._write(found)
            self._skipped += not self._is_alert

    def tell_repeated_failures(self) -> None:
        if count := self._skipped:
            rows = "1 row was" if count == 1 else f"{count} rows were"
            tell(f"vera: {rows} not searched, since a cell that the query needs is empty.")
        for advice, count in self._cut.items():
            tell(f"vera: {'1 page was' if count == 1 else f'{count} pages were'} cut. {advice}.")
        for kind, count in self._failures.most_common():
            if count > 1:
                tell(f"vera: {count} times: {one_line(self._told[kind])}")

    def _records_no_news(self) -> bool:
        return self._output is not STDOUT and self._formatter.name == "json"  # --resume must see it as done

    def _write(self, found: SearchResult) -> None:
        super()._write(found)
        if self._output and self._is_alert and found.results:  # on the disk before they count as seen
            with suppress(OSError):  # a pipe has no disk
                os.fsync(self._output.descriptor)

    def _tell(self, found: SearchResult) -> None:
        NOTICES.tell_held()
        self._cut.update(allowing_more(page.to_dict()) for page in self._cut_pages(found))
        for warning in found.warnings:
            self._tell_once(warning, warning)
        if fallback := self._fallback(found):
            self._tell_once(_attempts_in_outline(found), fallback)
        if failure := found.failure:
            asked = found.error and _attempts_in_outline(found)
            kind = asked or re.sub(r"^line \d+: ", "", failure.text)
            self._tell_once(kind, failure.text, f"{found.query[:80] or 'the batch'}: ")
            if kind in self._told:
                self._failures[kind] += 1

    def _tell_once(self, kind: object, message: str, subject: str = "") -> None:
        if kind not in self._told:
            tell(f"vera: {subject}{message}")
            # Warnings name pages, so there is no end to them. They must leave room for failures.
            if len(self._told) < _REMEMBERED * (2 if subject else 1):
                self._told[kind] = message


def _attempts_in_outline(found: SearchResult) -> tuple[object, ...]:
    """What two queries that met the same trouble share. A service's words may differ each time."""
    return tuple(
        (attempt.provider, attempt.status, *re.findall(r"HTTP \d+", attempt.message or "")[:1])
        for attempt in found.attempts
    )
