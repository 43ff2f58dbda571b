"""Cuts the pages of one search down to what bears on its query."""

import re
from contextlib import suppress

from vera_cli import limits
from vera_cli.pages.excerpt import stretch, with_passages
from vera_cli.pages.page import Page
from vera_cli.passages.types import Text
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import SearchResult

_OPERATORS = re.compile(r"(?<!\S)(?:-?(?:site|filetype|inurl):\S+|(?:OR|AND)(?!\S))")
_ALWAYS_QUICK_CHARS = limits.MIB  # takes less than the time that a search may run over its deadline


def cut_pages(found: SearchResult, plan: SearchPlan, token: CancelToken, share: float = 1.0) -> None:
    """The hits' pages come whole. They get this `share` of `total_chars`."""
    whole = {
        at: hit.page for at, hit in enumerate(found.results) if hit.page and hit.page.content is not None
    }
    if not whole:
        return
    wanted = plan.find or _OPERATORS.sub("", found.query).strip() or found.query
    total_chars = plan.total_chars and max(1, int(plan.total_chars * share))
    pages = list(whole.values())
    cut = None if plan.from_top else _passages(pages, wanted, plan.max_chars, total_chars, token)
    for at, page in zip(whole, cut or _tops(pages, plan.max_chars, total_chars), strict=True):
        hit = found.results[at]
        if page.truncated or plan.find:
            found.warnings += [f"{hit.url}: {notice}" for notice in page.notices]
        found.results[at] = hit._replace(page=page._replace(notices=()))


def _passages(
    pages: list[Page], wanted: str, max_chars: int, total: int, token: CancelToken
) -> list[Page] | None:
    """None if the pages are so long that the deadline came first."""
    texts = [Text(page.content or "") for page in pages]

    def choose() -> list[Page]:
        return with_passages(pages, texts, wanted, max_chars, total)

    with suppress(Expired):
        return (
            choose() if sum(len(text.content) for text in texts) < _ALWAYS_QUICK_CHARS else token.run(choose)
        )
    return None


def _tops(pages: list[Page], max_chars: int, total: int) -> list[Page]:
    """The pages share `total` evenly, and a short one leaves more for the others."""
    if not total:
        return [stretch(page, 0, max_chars or None) for page in pages]
    tops = {}
    for done, at in enumerate(sorted(range(len(pages)), key=lambda at: len(pages[at].content or ""))):
        tops[at] = stretch(pages[at], 0, min(total // (len(pages) - done), max_chars or total))
        total -= len(tops[at].content or "")
    return [tops[at] for at in range(len(pages))]
