"""Cuts the pages of one search down to what bears on its query."""

import re
from contextlib import suppress
from functools import partial
from itertools import accumulate

from vera_cli import limits
from vera_cli.pages.excerpt import opening, with_passages
from vera_cli.pages.page import Page
from vera_cli.runtime.cancellation import CancelToken, Expired
from vera_cli.search.query import SearchPlan
from vera_cli.search.results import SearchResult
from vera_cli.wording import naming

_OPERATORS = re.compile(r"(?<!\S)(?:-?(?:site|filetype|inurl):\S+|(?:OR|AND)(?!\S))")
_ALWAYS_QUICK_CHARS = limits.MIB  # takes less than the time that a search may run over its deadline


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
