"""Drops what looks like content and is not: second copies, captions, the byline and bare headings."""

import re
from itertools import compress, islice

from vera_cli.extract.content.blocks import HEADINGS, Box
from vera_cli.extract.content.furniture import is_byline, is_caption, is_insert
from vera_cli.extract.content.selection import LINE, Selection, span

_LONG_REPEAT = 800  # a size of text
_FEWEST_REPEATS = 5
_RIGHTLY_REPEATED = {"dd", "dt", "li", "pre", "td", "th", "tr"}
_LONGEST_INSERT = 600
_HOLDERS = {"aside", "blockquote", "div", "figure", "form", "p", "section", "ul"}
_POINTER = re.compile(
    r"\W*(?:read (?:more|also|next)|also read|related(?: \w+)?|lesen sie auch|mehr zum thema"
    r"|(?:à |a )?lire aussi|lea también|leia (?:também|mais)|leggi anche"
    r"|czytaj (?:też|także)|читайте также|相关阅读) ?[:：|]",
    re.IGNORECASE,
)
_PLAUSIBLE = 0.15


def drop_second_copies(page: Selection) -> None:
    """Some pages hold their text once for each width of screen, or show a description in two places.

    What an author repeats, such as a warning under each heading, is short and built the same way each time.
    """
    firsts: dict[str, Box] = {}
    runs: list[list[int]] = [[]]
    for index in page.chosen():
        box = page.boxes[page.blocks[index].box]
        if firsts.setdefault(page.blocks[index].text, box).parent != box.parent:
            runs[-1].append(index)
        elif runs[-1]:
            runs.append([])
    for run in filter(None, runs):
        blocks = [page.blocks[index] for index in run]
        size = sum(block.size for block in blocks)
        is_long = size > _LONG_REPEAT and len({block.text for block in blocks}) >= _FEWEST_REPEATS
        if is_long or (
            max(block.size for block in blocks) > LINE
            and all(block.tag not in _RIGHTLY_REPEATED for block in blocks)
            and _make(page, page.boxes[blocks[0].box]) != _make(page, firsts[blocks[0].text])
        ):
            page.mark(run, False)


def _make(page: Selection, box: Box) -> list[tuple[str, str | None]]:
    return [(own.tag, own.element.attr("class")) for own in (box, *islice(page.ancestors(box), 2))]


def drop_footer(page: Selection) -> None:
    """On a page with little to say, the small print after the main landmark can pass for prose."""
    if (main := page.subject.main) and any(page.kept[main.start : main.end]) and any(page.kept[main.end :]):
        for box in page.boxes:
            if box.start >= main.end and (box.tag == "footer" or box.element.has_class("footer")):
                page.mark(span(box), False)


def drop_inserts(page: Selection) -> None:
    """Small boxes that are named as advertisements, teasers or the like, and pull quotes."""
    totals = page.kept_size_before()
    most = min(_LONGEST_INSERT, totals[-1] / 4)
    for box in page.boxes:
        if (
            box.tag in _HOLDERS
            and 0 < totals[box.end] - totals[box.start] < most
            and (names := box.element.attr("class"))
        ):
            is_pulled = "pull" in names and page.is_quoted_from_the_page(box)
            if (is_pulled or is_insert(box.element)) and not box.element.closest("td, th"):
                page.mark(span(box), False)


def drop_pointers(page: Selection) -> None:
    """A news story's "Read more:" lines."""
    for index in page.chosen() if page.subject.has_date else ():
        block = page.blocks[index]
        if block.linked > 0.5 and _POINTER.match(block.text):
            page.kept[index] = False


def captions(page: Selection) -> list[int]:
    """The blocks that are the captions of pictures."""
    return sorted(
        {
            index
            for box in page.boxes
            if page.blocks[box.start].after_image and box.end - box.start <= 3 and is_caption(box.element)
            for index in span(box)
        }
    )


def drop_captions(page: Selection) -> None:
    """A caption goes with its picture, unless captions are much of what the page says."""
    found = [index for index in captions(page) if page.kept[index]]
    if sum(page.sizes[index] for index in found) < sum(compress(page.sizes, page.kept)) / 3:
        page.mark(found, False)


def drop_byline(page: Selection) -> None:
    """A story's one byline is in its metadata. In a listing, every entry has one."""

    def is_one(index: int) -> bool:
        return page.sizes[index] < LINE and is_byline(page.boxes[page.blocks[index].box].element)

    chosen = page.chosen()
    if any(map(is_one, chosen[:2])) and len(bylines := list(filter(is_one, chosen))) == 1 < len(chosen):
        page.kept[bylines[0]] = False


def settle_headings(page: Selection) -> None:
    """A heading goes with the text under it."""
    blocks, kept = page.blocks, page.kept
    for index in reversed(range(len(blocks) - 1)):
        block, following = blocks[index], blocks[index + 1]
        if block.tag in HEADINGS or block.tag == "dt":
            if kept[index + 1]:
                heads_it = following.tag not in HEADINGS or following.tag > block.tag > "h1"
                holder = page.boxes[page.boxes[block.box].parent]
                opens_a_whole = (
                    holder.start == index
                    and not block.linked
                    and all(kept[index + 1 : min(holder.end, index + 9)])
                )
                kept[index] |= heads_it and (
                    page.chances[index] > _PLAUSIBLE or (opens_a_whole and holder.end > index + 1)
                )
            elif not block.linked and block.size < LINE / 2 and not any(kept[index + 1 : index + 5]):
                kept[index] = False
