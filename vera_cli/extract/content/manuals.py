"""Keeps the whole main element of a reference page, where every signature, row and link is content."""

from itertools import accumulate

from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.furniture import is_navigation
from vera_cli.extract.content.selection import RUNNING_TEXT, Selection, span

_TECHNICAL = "pre, code, tt, kbd, samp, var, dt[id]"
_FOR_CODE, _FOR_DATE, _FOR_AUTHOR = 2.0, -1.5, -1.0  # in log-odds
_SURE = 0.7


def is_manual(page: Selection, markup_score: float) -> bool:
    """`markup_score` is how much the names of the page's elements look like a manual's, in log-odds."""
    score = markup_score + _FOR_DATE * page.subject.has_date + _FOR_AUTHOR * page.subject.has_author
    return score > 0 or (score + _FOR_CODE > 0 and page.boxes[0].element.select_one(_TECHNICAL) is not None)


def keep_main_element(page: Selection) -> None:
    main, is_declared = _main_element(page)
    likely = page.kept_size_before()
    for index in page.chosen():
        page.kept[index] = not is_declared and page.chances[index] > _SURE
    page.mark(span(main), True)
    if not is_declared:
        _trim_edges(page, main, likely)
    for box in page.boxes:
        if (
            any(page.kept[box.start : box.start + 1])
            and page.size(box) < page.size(main) * 0.6
            and is_navigation(box.element)
        ):
            is_inside = likely[main.start] < likely[box.start] and likely[box.end] < likely[main.end]
            is_likely = 2 * (likely[box.end] - likely[box.start]) > page.size(box)
            if not (is_likely and (is_inside or is_declared)) and not box.element.select_one("pre"):
                page.mark(span(box), False)


def _main_element(page: Selection) -> tuple[Box, bool]:
    """The box around the content, and whether the page itself declares it."""
    sure = [0.0, *accumulate(size * chance**4 for size, chance in zip(page.sizes, page.chances, strict=True))]
    main = next(box for box in reversed(page.boxes) if sure[box.end] - sure[box.start] >= 0.85 * sure[-1])
    if (landmark := page.subject.main) and sure[landmark.end] - sure[landmark.start] > 0.5 * sure[-1]:
        return landmark, True
    headline = page.subject.headline
    for box in page.ancestors(main):
        added = page.size(box) - page.size(main)
        added_sure = sure[box.end] - sure[box.start] - sure[main.end] + sure[main.start]
        has_headline = headline is None or main.start <= headline < main.end
        if added_sure < 0.3 * added and (
            has_headline or not box.start <= (headline or 0) < box.end or box is page.boxes[0]
        ):
            break
        main = box
    return main, False


def _trim_edges(page: Selection, main: Box, likely: list[int]) -> None:
    """Where nothing marks the main element, what the model doubts before and after it is the site's own."""
    headline = page.subject.headline
    for index in span(main):
        is_before = likely[index + 1] == likely[main.start] and (headline is None or index < headline)
        is_after = (
            likely[index] == likely[main.end]
            and main is page.boxes[0]
            and page.blocks[index].tag not in RUNNING_TEXT - {"tr", "td"}
        )
        if is_before or is_after:
            page.kept[index] = False
