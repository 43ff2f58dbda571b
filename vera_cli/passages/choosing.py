"""The way in: from pages and a query to the passages that bear on it."""

from collections.abc import Sequence

from vera_cli.passages.budget import Budget
from vera_cli.passages.layout import UnitLayout
from vera_cli.passages.scoring import Matches, score_units, weigh_terms
from vera_cli.passages.structure import heading_text
from vera_cli.passages.terms import Query, read_query
from vera_cli.passages.types import ChosenPassages, PageText, Passage


def choose_passages(
    texts: Sequence[PageText], query: str, max_chars: int, total_chars: int = 0
) -> list[ChosenPassages]:
    """For each text, the parts that bear on `query`, or its top when none does.

    `max_chars` bounds each selection's content and `total_chars` their sum; 0 is no bound. When the total
    binds, it goes where the evidence is, no page repeats another, and a page may get nothing.
    """
    wanted = read_query(query)
    lengths = [len(text.content) for text in texts]
    page_limit = min(filter(None, (max_chars, total_chars)), default=max(lengths, default=0))
    if not total_chars:
        return [_choose_alone(text, wanted, page_limit) for text in texts]
    if sum(min(length, page_limit) for length in lengths) > total_chars:
        return _choose_together(texts, wanted, page_limit, total_chars)
    # The total leaves room for every page, so those that fit come whole. The others still repeat nothing.
    long = [text for text in texts if len(text.content) > page_limit]
    cut = iter(_choose_together(long, wanted, page_limit, page_limit * len(long)) if long else ())
    return [
        next(cut) if len(text.content) > page_limit else _choose_alone(text, wanted, page_limit)
        for text in texts
    ]


def _choose_alone(text: PageText, query: Query, max_chars: int) -> ChosenPassages:
    if len(text.content) > max_chars:
        return _choose_together([text], query, max_chars, max_chars)[0]
    return _whole(Matches(UnitLayout(text, max(max_chars, 1000)), query))


def _choose_together(
    texts: Sequence[PageText], query: Query, page_limit: int, total: int
) -> list[ChosenPassages]:
    pages = [Matches(UnitLayout(text, page_limit), query) for text in texts]
    weights = weigh_terms(pages, query)
    budget = Budget(pages, page_limit, total)
    budget.take_best(
        {number: score_units(page, query, weights) for number, page in enumerate(pages) if page.matched}
    )
    for number, page in enumerate(pages):
        if not page.matched:
            budget.take_top(number)
    budget.close_gaps()
    return budget.selections()


def _whole(page: Matches) -> ChosenPassages:
    content, headings = page.layout.text
    first = page.layout.heading_over(0) if page.layout.units else None
    if first is None:
        title = None
    else:
        title = min(headings).text if headings else heading_text(content[first.start : first.end])
    return ChosenPassages(content, (Passage(0, len(content), title),) if content else (), page.matched)
