"""Visits the pages of a search's hits in parallel."""

from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait

from vera_cli.errors import VeraError
from vera_cli.net.urls import fallback_favicon
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.runtime.pool import POOL
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import Hit, SearchResult, unread_warning

_Visit = Future[Page | None]  # None: it was stopped, which says nothing about the page


def visit(
    found: SearchResult,
    extra_hits: list[Hit] | None,
    pages: PageReader,
    plan: SearchPlan,
    token: CancelToken,
    keep_owed: bool,
) -> None:
    """Give hits their pages. With `extra_hits`, an unreadable hit gives way to one from further down."""
    hits, count = found.results + (extra_hits or []), len(found.results)

    def describe(places: Iterable[int]) -> dict[int, _Visit]:
        return {at: _start(hits[at], True, pages, token) for at in places if plan.metadata}

    visits = describe(range(plan.read, count))
    read = _read_enough(hits[: plan.read] if extra_hits is None else hits, plan.read, pages, token)
    errors = {at: page.error for at, page in enumerate(read) if page and page.error}
    found.warnings += [unread_warning(hits[at].url, error) for at, error in errors.items()]
    dropped: list[int] = []
    if read and len(errors) == len(read):  # the hits stay, since no pages is not the same as no results
        found.unread = _nothing_read(errors.values())
    elif extra_hits is not None:
        unreplaced = plan.read - (len(read) - len(errors))
        dropped = list(errors)[unreplaced if keep_owed else 0 :]
    shown = [at for at in range(len(hits)) if at not in dropped][:count]
    visits |= describe(at for at in shown if at >= max(count, len(read)))  # extra hits that have moved up
    found.results = [
        _with_page(hits[at], read[at] if at < len(read) else _page(visits.get(at))) for at in shown
    ]


def revisit(
    found: SearchResult, owed: Mapping[int, bool], has_content: bool, pages: PageReader, token: CancelToken
) -> None:
    """Read the pages of just these ranks, each with or without content. No hit gives way to another."""
    hits = dict(enumerate(found.results, 1))
    visits = {rank: _start(hits[rank], not content, pages, token) for rank, content in owed.items()}
    found.results = [_with_page(hit, _page(visits.get(rank))) for rank, hit in hits.items()]
    read = {rank: visits[rank].result() for rank, content in owed.items() if content}
    errors = {rank: page.error for rank, page in read.items() if page and page.error}
    found.warnings += [unread_warning(hits[rank].url, error) for rank, error in errors.items()]
    if read and len(errors) == len(read) and not has_content:
        found.unread = _nothing_read(errors.values())


def _start(hit: Hit, metadata_only: bool, pages: PageReader, token: CancelToken) -> _Visit:
    def fetch() -> Page | None:
        page = None if token.is_set() else pages.fetch(hit.url, token, metadata_only=metadata_only)
        return None if page and page.error and token.is_set() else page

    return POOL.submit(fetch)


def _page(visit: _Visit | None) -> Page | None:
    return visit.result() if visit else None


def _read_enough(hits: list[Hit], wanted: int, pages: PageReader, token: CancelToken) -> list[Page | None]:
    visits: list[_Visit] = []
    while True:
        pending = [visit for visit in visits if not visit.done()]
        done = [visit.result() for visit in visits if visit not in pending]
        failed = sum(bool(page and page.error) for page in done)
        if more := hits[len(visits) : wanted + failed]:
            visits += [_start(hit, False, pages, token) for hit in more]
        elif pending:
            wait(pending, return_when=FIRST_COMPLETED)  # each ends by the token's deadline
        else:
            return done


def _nothing_read(errors: Iterable[VeraError]) -> VeraError:
    private = all(error.kind == "private_address" for error in errors)
    return VeraError("private_address" if private else "unreadable", "no page could be read")


def _with_page(hit: Hit, page: Page | None) -> Hit:
    if not page:
        return hit
    own_icon = page.favicon != fallback_favicon(page.final_url or "") and page.favicon
    return hit._replace(page=page, favicon=own_icon or hit.favicon)
