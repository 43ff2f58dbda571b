"""Tells on stderr whatever a result's format has no place for. In a list, like notices are told once."""

import re
from collections.abc import Mapping
from typing import Any

from vera_cli.api import Page, SearchResult
from vera_cli.cli.console import NOTICES, STDERR, STDOUT, tell
from vera_cli.formats.page_text import cut_notice
from vera_cli.text import one_line

_KINDS_REMEMBERED = 1000
_SUBJECTS_NAMED = 10
# What differs between notices of one kind. A status is part of the kind.
_DETAIL = re.compile(r"https?://\S+|^line \d+: |(?<!HTTP )(?<!\d)\d[\d, ]*")


class Reporter:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self._format, self._is_alert = options["format"] or "json", options.get("new") is not None
        # A terminal shows the marks of a cut, and beside a command any word is a mail from cron.
        self._tells_cuts = options.get("exec") is None and not options.get("output_dir")
        self._is_on_terminal = options["output"] is STDOUT and STDOUT.is_terminal
        self._told: dict[object, tuple[str, list[str]]] = {}
        self._counts: dict[object, int] = {}

    def report(self, result: Page | SearchResult, is_in_list: bool = True) -> None:
        if isinstance(result, Page):
            self._report_page(result)
        elif not self._is_alert or result.results or result.error or STDERR.is_terminal:
            self._report_search(result, is_in_list)

    def tell_counts(self) -> None:
        for kind, count in sorted(self._counts.items(), key=lambda pair: -pair[1]):
            message, subjects = self._told[kind]
            if count > 1:
                others = (
                    f" Also: {', '.join(subjects)}{', …' * (count > len(subjects) + 1)}" if subjects else ""
                )
                stop = "." * bool(others and message[-1] != ".")
                tell(f"vera: {count} times: {one_line(message)}{stop}{others}")

    def _report_page(self, page: Page) -> None:
        if page.status == "unchanged" or (page.error and page.error.kind == "empty"):
            return
        NOTICES.tell_held()
        error = "gone: " * (page.status == "gone") + page.error.text if page.error else ""
        is_cut = self._tells_cuts and page.truncated and page.status != "changed"
        for notice in filter(None, (*page.notices, error, cut_notice(page) if is_cut else "")):
            self._tell(notice, page.url, names_others=True)

    def _report_search(self, found: SearchResult, is_in_list: bool) -> None:
        if found.error and found.error.kind == "empty":
            return
        NOTICES.tell_held()
        shows_cuts = self._is_on_terminal and self._format in ("table", "markdown")
        cut = [hit.page for hit in found.results if hit.page and hit.page.truncated]
        cuts = [
            f"{page.url}: {cut_notice(page, of_hit=True)}"
            for page in cut
            if self._tells_cuts and not shows_cuts
        ]
        for notice in dict.fromkeys((*found.warnings, *cuts)):
            self._tell(notice, kind=None if is_in_list else notice)
        # What two queries that met the same trouble share. A service's words may differ each time.
        outline = tuple(
            (one.provider, one.status, *re.findall(r"HTTP \d+", one.message or "")[:1])
            for one in found.attempts
        )
        failures = [str(attempt) for attempt in found.attempts if attempt.status != "ok"]
        if failures and not found.error and self._format not in ("json", "table"):  # those show it
            self._tell(f"{found.provider} answered; {'; '.join(failures)}", kind=outline)
        if failure := found.failure:
            subject = (found.query[:80] or "the batch") if is_in_list else ""
            self._tell(failure.text, subject, (found.error and outline) or None)

    def _tell(self, message: str, subject: str = "", kind: object = None, names_others: bool = False) -> None:
        kind = kind or _DETAIL.sub("", message)
        if kind in self._told:
            self._counts[kind] += 1
            if names_others and len(others := self._told[kind][1]) < _SUBJECTS_NAMED:
                others.append(subject)
            return
        tell(f"vera: {subject}{': ' * bool(subject)}{message}")
        if len(self._told) < _KINDS_REMEMBERED:
            self._told[kind], self._counts[kind] = (message, []), 1
