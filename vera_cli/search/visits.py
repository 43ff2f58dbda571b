"""Visits the pages of a search's hits in parallel."""

from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext
from typing import NamedTuple

from vera_cli.errors import VeraError
from vera_cli.net.urls import fallback_favicon
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL
from vera_cli.runtime.scheduler import StepAside
from vera_cli.search.excerpts import cut_pages
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import Hit, SearchResult, unread_warning

_PendingPage = Future[Page | None]  # None: it was stopped, which says nothing about the page


class Visitor(NamedTuple):
    """Gives the hits of one search their pages. `waiting` is entered while a page waits for its host."""

    pages: PageReader
    token: CancelToken
    waiting: StepAside = nullcontext

    def visit(
        self, found: SearchResult, reserve: list[Hit] | None, plan: SearchPlan, keep_owed: bool
    ) -> None:
        """With a `reserve`, an unreadable hit gives way. With `keep_owed`, only if another can be read."""
        hits, count = found.results + (reserve or []), len(found.results)

        def describe(places: Iterable[int]) -> dict[int, _PendingPage]:
            return {at: self._start(hits[at], metadata_only=True) for at in places if plan.metadata}

        visits = describe(range(plan.read, count))
        read = self._read_enough(hits[: plan.read] if reserve is None else hits, plan.read)
        failed = _note_failures(found, hits, dict(enumerate(read)))
        dropped: list[int] = []
        if reserve is not None and not found.unread:  # if none was read they stay: no pages is not no results
            unreplaced = plan.read - (len(read) - len(failed))
            dropped = failed[unreplaced if keep_owed else 0 :]
        found.passed_over = [_with_page(hits[at], read[at]) for at in dropped]
        shown = [at for at in range(len(hits)) if at not in dropped][:count]
        visits |= describe(at for at in shown if at >= max(count, len(read)))  # those that have moved up
        found.results = [
            _with_page(hits[at], read[at] if at < len(read) else _page(visits.get(at))) for at in shown
        ]
        owed = sum(not hit.page or bool(hit.page.error) for hit in found.results[: plan.read])
        cut_pages(found, plan, self.token, owed if keep_owed else 0)

    def revisit(
        self, found: SearchResult, owed: Mapping[int, bool], plan: SearchPlan, saved_chars: int
    ) -> None:
        """Read the pages of just these ranks, each with or without content. No hit gives way to another."""
        hits = found.results
        visits = {at: self._start(hit, not owed[hit.rank]) for at, hit in enumerate(hits) if hit.rank in owed}
        found.results = [_with_page(hit, _page(visits.get(at))) for at, hit in enumerate(hits)]
        read = {at: visit.result() for at, visit in visits.items() if owed[hits[at].rank]}
        failed = _note_failures(found, hits, read)
        cut_pages(found, plan, self.token, len(failed), saved_chars)

    def _start(self, hit: Hit, metadata_only: bool) -> _PendingPage:
        def fetch() -> Page | None:
            page = self.pages.fetch(hit.url, self.token, metadata_only, self.waiting)
            was_stopped = self.token.is_set() and self.token.remaining
            return None if page.error and was_stopped else page

        return POOL.submit(fetch)

    def _read_enough(self, hits: list[Hit], wanted: int) -> list[Page | None]:
        visits: list[_PendingPage] = []
        while True:
            pending = [visit for visit in visits if not visit.done()]
            done = [visit.result() for visit in visits if visit not in pending]
            failed = sum(bool(page and page.error) for page in done)
            if more := hits[len(visits) : wanted + failed]:
                visits += [self._start(hit, metadata_only=False) for hit in more]
            elif pending:
                wait(pending, return_when=FIRST_COMPLETED)  # each ends by the token's deadline
            else:
                return done


def _note_failures(found: SearchResult, hits: list[Hit], read: Mapping[int, Page | None]) -> list[int]:
    """Warns of the pages that could not be read, and returns their places in `hits`."""
    errors = {at: page.error for at, page in read.items() if page and page.error}
    found.warnings += [unread_warning(hits[at].url, error) for at, error in errors.items()]
    if read and len(errors) == len(read):
        private = all(error.kind == "private_address" for error in errors.values())
        found.unread = VeraError("private_address" if private else "unreadable", "no page could be read")
    return list(errors)


def _page(visit: _PendingPage | None) -> Page | None:
    return visit.result() if visit else None


def _with_page(hit: Hit, page: Page | None) -> Hit:
    if not page:
        return hit
    own_icon = page.favicon != fallback_favicon(page.final_url or "") and page.favicon
    return hit._replace(page=page, favicon=own_icon or hit.favicon)
