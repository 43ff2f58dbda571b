"""Reads the pages of a search's hits in parallel, and cuts them down to what bears on its query."""

import re
from collections.abc import Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext, suppress
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from vera_cli import limits
from vera_cli.errors import VeraError
from vera_cli.net.urls import fallback_favicon
from vera_cli.pages.excerpt import opening, with_passages
from vera_cli.pages.page import Page
from vera_cli.pages.reader import PageReader
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.runtime.pool import POOL
from vera_cli.runtime.scheduler import StepAside
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import Hit, SearchResult, unread_warning
from vera_cli.wording import naming

_PendingPage = Future[Page | None]  # None: it was stopped, which says nothing about the page
_OPERATORS = re.compile(r"(?<!\S)(?:-?(?:site|filetype|inurl):\S+|(?:OR|AND)(?!\S))")
_ALWAYS_QUICK_CHARS = limits.MIB  # takes less than the time that a search may run over its deadline


class HitReader(NamedTuple):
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


def cut_pages(
    found: SearchResult, plan: SearchPlan, token: CancelToken, owed: int = 0, saved_chars: int = 0
) -> None:
    """The hits' pages come whole. In a batch, `total_chars` also covers pages that are owed or saved."""
    whole = {
        at: hit.page for at, hit in enumerate(found.results) if hit.page and hit.page.content is not None
    }
    if not whole:
        return
    pages = list(whole.values())
    total = plan.total_chars and max(1, (plan.total_chars - saved_chars) * len(pages) // (len(pages) + owed))
    if plan.from_top:
        cut = _tops(pages, plan.max_chars, total)
    else:
        wanted = plan.find or _OPERATORS.sub("", found.query).strip() or found.query
        cut = _passages_in_time(pages, wanted, plan, total, token)
    sizes = [len(page.content or "") for page in pages]
    is_total_short = 0 < total < sum(min(size, plan.max_chars or size) for size in sizes)
    for at, page in zip(whole, cut, strict=True):
        hit, own = found.results[at], whole[at].notices
        # That nothing matched is no news about a page that came whole.
        told = own if page.content in (None, whole[at].content) else page.notices
        share = _share_notices(page, plan.max_chars, is_total_short) if total else ()
        found.results[at] = hit._replace(page=page._replace(notices=(*told, *share)))
        found.warnings += [f"{hit.url}: {notice}" for notice in told]
        if page.error:
            found.warnings.append(f"{hit.url}: {page.error.message}")


def _share_notices(page: Page, max_chars: int, is_total_short: bool) -> tuple[str, ...]:
    """That the total cut a page, where it would seem that `max_chars` did. Passages blame neither."""
    if not page.truncated or any(passage.offset for passage in page.passages or ()):
        return ()
    if not page.content:
        return (naming("total_chars", "there is no content, since this page got no share of "),)
    is_at_own_limit = 0 < max_chars * 0.9 <= len(page.content)  # a clean cut comes a little early
    is_share = is_total_short and not is_at_own_limit
    return (naming("total_chars", "this page is cut to its share of "),) if is_share else ()


def _passages_in_time(
    pages: list[Page], wanted: str, plan: SearchPlan, total: int, token: CancelToken
) -> list[Page]:
    """If the deadline comes first, the longest pages give their tops, and the others still get passages."""
    choose = partial(with_passages, wanted=wanted, max_chars=plan.max_chars, or_top=not plan.find)
    by_size = _shortest_first(pages)
    sizes = accumulate(len(pages[at].content or "") for at in by_size)
    quick = sorted(at for at, size in zip(by_size, sizes, strict=True) if size < _ALWAYS_QUICK_CHARS)
    if len(quick) == len(pages):
        return choose(pages, total_chars=total)
    with suppress(Expired):
        return token.run(lambda: choose(pages, total_chars=total))
    notice = "the deadline left no time to choose passages"
    cut = [page._replace(notices=(*page.notices, notice)) for page in _tops(pages, plan.max_chars, total)]
    left = total and max(1, sum(len(cut[at].content or "") for at in quick))
    for at, page in zip(quick, choose([pages[at] for at in quick], total_chars=left), strict=True):
        cut[at] = page
    return cut


def _tops(pages: list[Page], max_chars: int, total: int) -> list[Page]:
    """The pages share `total` evenly, and a short one leaves more for the others."""
    if not total:
        return [opening(page, max_chars or None) for page in pages]
    tops = {}
    for done, at in enumerate(_shortest_first(pages)):
        share = min(total // (len(pages) - done), max_chars or total)
        tops[at] = opening(pages[at], share, is_budget=True)
        total -= len(tops[at].content or "")
    return [tops[at] for at in range(len(pages))]


def _shortest_first(pages: list[Page]) -> list[int]:
    return sorted(range(len(pages)), key=lambda at: len(pages[at].content or ""))
