"""Keeps the list on a page that is a list of links, which anywhere else would be a menu."""

from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.furniture import is_insert, is_navigation
from vera_cli.extract.content.selection import Selection, span

_SHORTEST_STORY = 250  # a size of text
_SURE = 0.6
_OUTWEIGHS, _OUTWEIGHS_INTRODUCTION = 3, 1.3
_FEWEST_ENTRIES = 5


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
