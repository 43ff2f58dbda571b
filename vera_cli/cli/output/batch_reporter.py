"""Prints the outcomes of a batch: each JSON line with its receipt, and each kind of trouble once."""

import os
import re
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack, suppress

from vera_cli.cli.output.console import STDERR, STDOUT, Output, tell
from vera_cli.cli.output.formats import Formatter
from vera_cli.cli.output.reporter import Reporter
from vera_cli.errors import VeraError
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.batch.journal import marked_as_replacing
from vera_cli.search.batch.receipt import with_receipt
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import SearchResult
from vera_cli.store.seen import Alert
from vera_cli.text import one_line

_REMEMBERED = 1000
_TURN_POLL_SECONDS = 0.1


class BatchReporter(Reporter):
    def __init__(
        self,
        formatter: Formatter,
        output: Output,
        alert: Alert | None,
        options: SearchPlan,
        stop: CancelToken,
    ) -> None:
        super().__init__(formatter, output, alert)
        self.done = self.failed = 0
        self._options = options
        self._stop = stop
        self._held: list[str] = []
        self._told: dict[object, str] = {}
        self._failures: Counter[object] = Counter()

    def notify(self, notices: Iterable[str]) -> None:
        """An unattended alert holds these back until it has something else to say."""
        self._held += notices
        if not self._alert or STDERR.is_terminal:
            self._tell_held()

    def report(self, outcome: SearchResult, seconds: float) -> None:
        super().report(outcome, seconds)
        self.done += 1
        self.failed += bool(outcome.failure)

    def sum_up(self, advice: str) -> None:
        for kind, count in self._failures.most_common():
            if count > 1:
                tell(f"vera: {count} times: {one_line(self._told[kind])}")
        if self.failed:
            tell(f"vera: {self.failed} of {self.done} queries failed.{advice}")

    def _turn(self, alert: Alert, seconds: float) -> AbstractContextManager[object]:
        give_up, turn = time.monotonic() + seconds, ExitStack()
        while True:
            stopping = self._stop.is_set()
            try:
                turn.enter_context(alert.turn(0 if stopping else _TURN_POLL_SECONDS))
                return turn
            except VeraError:
                if stopping:  # better that two runs print a hit than that an answer is lost
                    return turn
                if time.monotonic() > give_up:
                    raise

    def _write(self, outcome: SearchResult) -> None:
        if self._formatter.name != "json":
            super()._write(outcome)
        else:
            if saved := outcome.amends:
                line = marked_as_replacing(
                    saved.amended(outcome, self._options, self._formatter.fields), saved
                )
            else:
                line = with_receipt(self._formatter.to_dict(outcome), outcome, self._options)
            self._output.write(self._output.json(line, one_line=True))
        if self._alert and outcome.results:  # on the disk before they count as seen; a pipe has no disk
            with suppress(OSError):
                os.fsync(self._output.descriptor)

    def _write_no_news(self, outcome: SearchResult) -> None:
        if self._output is not STDOUT and self._formatter.name == "json":  # --resume must see it as done
            self._write(outcome)

    def _tell(self, outcome: SearchResult) -> None:
        self._tell_held()
        for warning in outcome.warnings:
            self._tell_once(warning, warning)
        if fallback := self._fallback(outcome):
            self._tell_once(_attempts_in_outline(outcome), fallback)
        if failure := outcome.failure:
            asked = outcome.error and _attempts_in_outline(outcome)
            kind = asked or re.sub(r"^line \d+: ", "", failure.message)
            self._tell_once(kind, failure.message, f"{outcome.query[:80]}: ")
            if kind in self._told:
                self._failures[kind] += 1

    def _tell_held(self) -> None:
        while self._held:
            notice = self._held.pop(0)
            self._tell_once(notice, notice)

    def _tell_once(self, kind: object, message: str, subject: str = "") -> None:
        if kind not in self._told:
            tell(f"vera: {subject}{message}")
            # Warnings name pages, so there is no end to them. They must leave room for failures.
            if len(self._told) < _REMEMBERED * (2 if subject else 1):
                self._told[kind] = message


def _attempts_in_outline(outcome: SearchResult) -> tuple[object, ...]:
    """What two queries that met the same trouble share. A service's words may differ each time."""
    return tuple(
        (attempt.provider, attempt.status, *re.findall(r"HTTP \d+", attempt.message or "")[:1])
        for attempt in outcome.attempts
    )
