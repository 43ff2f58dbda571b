"""Adds further pages to a provider's answer, until it has as many hits as were asked for."""

import time
from collections.abc import Callable

from vera_cli.net.urls import identity
from vera_cli.runtime.cancellation import CancelToken
from vera_cli.search.results import Attempt, Hit

_MOST_USELESS_PAGES = 3  # in a row, since each may be billed


class Paging:
    """`answer` may be called while `run` is still waiting for a page, and gives what has been bought."""

    def __init__(
        self,
        first: Attempt,
        ask: Callable[[int, CancelToken], Attempt],
        max_pages: int,
        wanted: int,
        is_usable: Callable[[Hit], bool],
    ) -> None:
        self._pages = [first]
        self._ask = ask
        self._max_pages = max_pages
        self._wanted = wanted
        self._is_usable = is_usable
        self._failure: str | None = None
        self._seconds = 0.0

    def run(self, token: CancelToken) -> None:
        started = time.monotonic()
        while self._wants_more(self._pages) and not self._reason_to_stop(self._pages):
            page = self._ask(len(self._pages) + 1, token)
            self._seconds = time.monotonic() - started
            if page.status != "ok":
                self._failure = f"{page.status} ({page.message})"
                return
            self._pages = [*self._pages, page]

    def answer(self) -> Attempt:
        pages = self._pages
        first, warnings = pages[0], [warning for page in pages for warning in page.warnings]
        if self._wants_more(pages):
            reason = self._reason_to_stop(pages) or self._failure or "the search ended"
            got = f"{self._usable(pages)} of {self._wanted} results"
            warnings.append(f"{first.provider} stopped at {got}, after page {len(pages)}: {reason}")
        return first._replace(
            hits=_distinct_hits(pages),
            warnings=tuple(dict.fromkeys(warnings)),
            elapsed_ms=first.elapsed_ms + round(self._seconds * 1000),
        )

    def _wants_more(self, pages: list[Attempt]) -> bool:
        brought_more = len(_distinct_hits(pages[:-1])) < len(_distinct_hits(pages))
        return brought_more and not pages[-1].is_last_page and self._usable(pages) < self._wanted

    def _reason_to_stop(self, pages: list[Attempt]) -> str | None:
        most = _MOST_USELESS_PAGES
        if len(pages) >= self._max_pages:
            return "it has no further pages"
        if len(pages) >= most and self._usable(pages[:-most]) == self._usable(pages):
            return f"the filters or the block list removed {most} pages in a row"
        return None

    def _usable(self, pages: list[Attempt]) -> int:
        return sum(map(self._is_usable, _distinct_hits(pages)))


def _distinct_hits(pages: list[Attempt]) -> tuple[Hit, ...]:
    hits: dict[str, Hit] = {}
    for hit in (hit for page in pages for hit in page.hits):
        hits.setdefault(identity(hit.url), hit)
    return tuple(hits.values())
