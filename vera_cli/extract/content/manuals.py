"""Keeps the whole main element of a reference page, where every signature, row and link is content."""

from bisect import bisect_left
from itertools import accumulate

from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.furniture import is_navigation
from vera_cli.extract.content.selection import RUNNING_TEXT, Selection, span

_TECHNICAL = "pre, code, tt, kbd, samp, var, dt[id]"
_FOR_DATE, _FOR_AUTHOR = -1.5, -1.0  # in log-odds
_WITH_CODE, _WITHOUT_CODE = -3.0, 1.0  # the score that a page needs
_SURE = 0.7
_TEXT = RUNNING_TEXT - {"td", "th", "tr"}  # bars of links are often tables


def is_manual(page: Selection, markup_score: float) -> bool:
    """`markup_score` is how much the names of the page's elements look like a manual's, in log-odds."""
    score = markup_score + _FOR_DATE * page.subject.has_date + _FOR_AUTHOR * page.subject.has_author
    return score > _WITHOUT_CODE or (
        score > _WITH_CODE and page.boxes[0].element.select_one(_TECHNICAL) is not None
    )


def keep_main_element(page: Selection) -> None:
    """Something must be kept already."""
    blocks = zip(page.sizes, page.chances, page.kept, strict=True)
    sure = [0.0, *accumulate(size * chance**4 * keep for size, chance, keep in blocks)]
    likely = page.kept_size_before()
    main = page.subject.main
    if main and sure[main.end] - sure[main.start] > sure[-1] / 2:
        page.mark(range(len(page.blocks)), False)
        page.mark(span(main), True)
    else:
        main = _undeclared_main(page, sure)
        _keep_undeclared(page, main, likely)
    for box in page.boxes:
        if (
            box.tag == "aside"
            and page.link_share(box) > _SURE
            and box.start == main.start < box.end < main.end
        ):
            page.mark(span(box), False)  # a side bar inside the landmark
        if page.kept[box.start] and page.size(box) < 0.6 * page.size(main) and is_navigation(box.element):
            is_inside = likely[main.start] < likely[box.start] and likely[box.end] < likely[main.end]
            is_likely = 2 * (likely[box.end] - likely[box.start]) > page.size(box)
            is_own_list = main is page.subject.main and box.element.select_one("li, tr") is not None
            if not (is_likely and (is_inside or is_own_list)) and not box.element.select_one("pre"):
                page.mark(span(box), False)


def _undeclared_main(page: Selection, sure: list[float]) -> Box:
    """The box around what the model is sure of, widened while that adds more of the same, or a section."""
    main = next(box for box in reversed(page.boxes) if sure[box.end] - sure[box.start] >= 0.85 * sure[-1])
    for box in page.ancestors(main):
        added_sure = sure[box.end] - sure[box.start] - sure[main.end] + sure[main.start]
        is_section = box.tag == "section" or box.element.has_class("section")
        if added_sure < 0.3 * (page.size(box) - page.size(main)) and not is_section:
            break
        main = box
    return main


def _keep_undeclared(page: Selection, main: Box, likely: list[int]) -> None:
    """What the model doubts at the edges is the site's own. Text between the headline and `main` is not."""
    headline = page.subject.headline
    last = bisect_left(likely, likely[main.end]) - 1
    own = page.boxes[page.blocks[last].box]
    end = max((box.end for box in (own, *page.ancestors(own)) if box is not page.boxes[0]), default=last + 1)
    for index, block in enumerate(page.blocks):
        is_text = block.tag in _TEXT and block.linked < 0.5
        after_headline = headline is not None and index >= headline
        if index < main.start:
            page.kept[index] = page.chances[index] > _SURE or (
                after_headline and is_text and block.tag != "li"
            )
        elif index >= main.end:
            page.kept[index] = page.chances[index] > _SURE
        elif index >= end:
            page.kept[index] = block.tag in _TEXT
        else:
            page.kept[index] = after_headline or likely[index + 1] > likely[main.start]
