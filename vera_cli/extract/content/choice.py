"""Decides which blocks to keep, from each one's chance and the structure of the page."""

import re
from bisect import bisect_left
from itertools import accumulate

from turbohtml import Element

from vera_cli.extract.content import gaps, structures, trimming
from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.furniture import is_around_the_story, is_insert, is_navigation
from vera_cli.extract.content.selection import LINE, RUNNING_TEXT, Selection, span
from vera_cli.extract.content.trimming import captions

_SHORTEST_STORY = 250  # a size of text
_SURE = 0.6
_OUTWEIGHS, _OUTWEIGHS_INTRODUCTION = 3, 1.3
_FEWEST_ENTRIES = 5
_TECHNICAL = "pre, code, tt, kbd, samp, var, dt[id]"
_FOR_DATE, _FOR_AUTHOR = -1.5, -1.0  # in log-odds
_WITH_CODE, _WITHOUT_CODE = -3.0, 1.0  # the score that a page needs
_NEARLY_SURE = 0.7
_TEXT = RUNNING_TEXT - {"td", "th", "tr"}  # bars of links are often tables
_LONGEST_CAPTION = 3  # blocks
PRICE = re.compile(r"(?:[$€£¥￥₹₩]|\b(?:USD|EUR|GBP|CHF))\s?\d|\d\s?(?:[€£₽円元]|(?:zł|Kč|kr|USD|EUR|CHF)\b)")
_BLOCKS_BELOW_THE_NAME = 20


def choose_blocks(page: Selection, manual_score: float) -> None:
    """Turns the model's likely blocks into the content."""
    trimming.drop_footer(page)
    if any(page.kept) and is_manual(page, manual_score):
        keep_main_element(page)
    else:
        _choose_from_any_page(page)
    structures.keep_notes(page)
    if page.subject.is_title:
        page.kept[page.subject.headline or 0] = False


def _choose_from_any_page(page: Selection) -> None:
    if not has_story(page):
        keep_discussion(page)
    structures.complete_series(page)
    structures.settle_structures(page)
    gaps.fill_gaps(page)
    structures.keep_questions(page)
    trimming.drop_second_copies(page)
    trimming.drop_captions(page)
    trimming.drop_byline(page)
    trimming.settle_headings(page)
    trimming.drop_inserts(page)
    trimming.drop_pointers(page)
    if not has_story(page):
        keep_index(page)
    keep_price(page)


def has_story(page: Selection) -> bool:
    """Whether enough prose is kept, apart from any comments."""
    comments = page.subject.comments
    story = (page.sizes[index] for index in page.chosen() if page.is_prose(index) and not comments[index])
    return sum(story) >= _SHORTEST_STORY


def keep_discussion(page: Selection) -> None:
    """Comments are the content of a page that has no story of its own."""
    for index, block in enumerate(page.blocks):
        if page.subject.comments[index] and (
            page.is_prose(index) or (block.tag in ("p", "pre") and block.linked < 0.5)
        ):
            page.kept[index] = True


def keep_index(page: Selection) -> None:
    """Keeps what follows the headline in the box around it, if that is much more than has been kept."""
    area = page.subject.main or _around_headline(page)
    kept_size = page.kept_size_before()[-1]
    wanted = [False] * len(page.blocks)
    start = (
        max(area.start, page.subject.headline or 0) if (page.subject.headline or 0) < area.end else area.start
    )
    wanted[start : area.end] = [True] * (area.end - start)
    for box in page.boxes:
        if (
            wanted[box.start]
            and page.size(box) < page.size(area) / 2
            and (box.tag == "aside" or is_navigation(box.element) or is_insert(box.element))
            and page.link_share(box)
        ):
            wanted[box.start : box.end] = [False] * (box.end - box.start)
    entries = [index for index in span(area) if wanted[index]]
    links = sum(page.blocks[index].linked > 0 for index in entries)
    is_brief = page.subject.has_date and any(
        page.chances[index] > _SURE and page.is_prose(index) for index in page.chosen()
    )
    is_list = links >= _FEWEST_ENTRIES or (area is page.subject.main and not links)
    enough = kept_size * (_OUTWEIGHS_INTRODUCTION if kept_size < _SHORTEST_STORY else _OUTWEIGHS)
    if is_list and not is_brief and sum(page.sizes[index] for index in entries) > enough:
        page.mark(entries, True)


def _around_headline(page: Selection) -> Box:
    """The innermost box around the headline that holds most of what follows it."""
    headline = page.subject.headline
    if headline is None:
        return page.boxes[0]
    rest = sum(page.sizes[headline:])
    around = page.ancestors(page.boxes[page.blocks[headline].box])
    return next((box for box in around if 2 * sum(page.sizes[headline : box.end]) > rest), page.boxes[0])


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
            and page.link_share(box) > _NEARLY_SURE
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
            page.kept[index] = page.chances[index] > _NEARLY_SURE or (
                after_headline and is_text and block.tag != "li"
            )
        elif index >= main.end:
            page.kept[index] = page.chances[index] > _NEARLY_SURE
        elif index >= end:
            page.kept[index] = block.tag in _TEXT
        else:
            page.kept[index] = after_headline or likely[index + 1] > likely[main.start]


def choose_pictures(page: Selection) -> set[Element]:
    """Adds their captions to `page`, and returns the pictures."""
    area = page.box_around(0.9)
    headline = page.subject.headline
    if headline is not None and headline < area.start:  # the leading picture is often beside the headline
        wider = next(box for box in page.ancestors(area) if box.start <= headline)
        area = (
            wider
            if page.size(wider) < 1.5 * page.size(area) + 2 * LINE and wider is not page.boxes[0]
            else area
        )
    totals = page.kept_size_before()
    box_of = {box.element: box for box in page.boxes}
    known_captions = set(captions(page))
    pictures = set()
    for picture in area.element.select("img"):
        holders = []  # from the picture up to the first element that holds content
        for element in picture.ancestors:
            box = box_of.get(element) if isinstance(element, Element) else None
            if (
                not isinstance(element, Element)
                or box is area
                or (box and totals[box.start] < totals[box.end])
            ):
                break
            holders.append(element)
        if any(map(is_around_the_story, (picture, *holders))):
            continue
        beside = next((box_of[element] for element in holders if element in box_of), None)
        if beside and not (headline is not None and headline in span(beside)):
            own = [index for index in span(beside) if index in known_captions]
            is_small = beside.end - beside.start <= _LONGEST_CAPTION and page.link_share(beside) < 0.5
            if not (own or is_small):
                continue  # a teaser
            page.mark(own or span(beside), True)
        pictures.add(picture)
    return pictures


def keep_price(page: Selection) -> None:
    """The first line with a price, and those right after it, since one may be the price before a sale."""
    if (name := page.subject.headline) is None or (page.subject.has_date and page.subject.has_author):
        return
    shown: set[str] = set()
    for index in range(name + 1, min(name + 1 + _BLOCKS_BELOW_THE_NAME, len(page.blocks))):
        block = page.blocks[index]
        if block.size < LINE / 2 and block.linked < 0.5 and block.tag != "tr" and PRICE.search(block.text):
            page.kept[index] |= block.text not in shown
            shown.add(block.text)
        elif shown or block.tag == "h2" or (page.kept[index] and block.size > 2 * LINE):
            return
