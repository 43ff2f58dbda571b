"""Keeps or drops each table, list, definition and the like as one, since a part of one would mislead."""

from collections import defaultdict
from itertools import chain, islice
from urllib.parse import unquote

from turbohtml import Element, Text

from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.selection import RUNNING_TEXT, Selection, span
from vera_cli.extract.markdown.tables import data_rows
from vera_cli.extract.normalize.inventory import WHOLE

_LISTS = {"dl", "ol", "ul"}
_ALWAYS_WHOLE = {"blockquote", "details", "figure", "pre"}
_MAYBE_WHOLE = _LISTS | _ALWAYS_WHOLE | {"table", "div"}
_ONLY_IN_POSTS = "button, article, time, [class*=avatar i], [class*=comment i]:not(pre *)"
_ENOUGH, _ENOUGH_OF_LINKS = 0.3, 0.6  # of a structure's text
_CONCEIVABLE = 0.05  # a chance
_MOST_OF_A_SERIES = 0.7
_LONGEST_MARK = 12
_LONGEST_NOTE = 12  # blocks; a list of notes that is no longer is kept whole


def is_structure(page: Selection, box: Box) -> bool:
    """Tables and lists that lay out a page, or hold its posts and cards, are not."""
    if box.tag == "table":
        return len(data_rows(box.element)) > 1
    if box.tag == "figure":  # a picture's caption goes with the picture
        return box.element.select_one("table, pre, blockquote") is not None
    if box.tag == "details":
        return box.element.select_one(f"label, {_ONLY_IN_POSTS}") is None  # or it holds a shop's filters
    if box.tag in _LISTS:
        running = sum(page.sizes[index] for index in span(box) if page.blocks[index].tag in RUNNING_TEXT)
        return (
            running > 0.8 * page.size(box)
            and not page.subject.comments[box.start]
            and not box.element.select_one(_ONLY_IN_POSTS)
        )
    return box.tag in _ALWAYS_WHOLE or (box.tag == "div" and WHOLE in box.element.attrs)


def settle_structures(page: Selection) -> None:
    totals = page.kept_size_before()
    settled = 0
    for box in page.boxes:
        kept = totals[box.end] - totals[box.start]
        if (
            kept
            and box.tag in _MAYBE_WHOLE
            and box.start >= settled
            and kept < (size := page.size(box))
            and is_structure(page, box)
        ):
            enough = _ENOUGH_OF_LINKS if page.link_share(box) > 0.5 else _ENOUGH
            keep = kept > enough * min(size, totals[-1])
            # One of a shop's tabs holds the reviews.
            page.mark(
                (index for index in span(box) if box.tag != "div" or not page.subject.comments[index]), keep
            )
            settled = box.end


def complete_series(page: Selection) -> None:
    """Where most posts or cards of one make are kept, so are the rest."""
    series = defaultdict(list)
    for index, block in enumerate(page.blocks):
        if page.chances[index] > _CONCEIVABLE:
            box = page.boxes[block.box]
            make = block.tag, box.element.attr("class"), page.boxes[box.parent].element.attr("class")
            series[make].append((index, box.parent))
    for (_, own, outer), members in series.items():
        holders = {parent for index, parent in members if page.kept[index]}
        if (own or outer) and len(holders) >= max(
            3, _MOST_OF_A_SERIES * len({parent for _, parent in members})
        ):
            page.mark((index for index, parent in members if parent not in holders), True)


def keep_questions(page: Selection) -> None:
    """An answer such as "Yes, they can" needs the question that starts its box, and a list of them is one."""
    lists = defaultdict(list)
    for box in page.boxes:
        if 1 < box.end - box.start <= _LONGEST_NOTE:
            first = page.blocks[box.start]
            if first.text[-1] in "?？" and not first.linked and page.chances[box.start] > _CONCEIVABLE:
                lists[box.parent, box.element.attr("class")].append(box)
    for boxes in lists.values():
        answered = [box for box in boxes if page.kept[box.start + 1]]
        for box in boxes if len(answered) > 1 else answered:
            page.mark((box.start, box.start + 1), True)


def keep_notes(page: Selection) -> None:
    """A note goes with the text that has its mark, wherever on the page it is."""
    root = page.boxes[0].element
    marks = [link for link in root.select('[href^="#"]') if _is_mark(link.text.strip())]
    if not marks:
        return
    block_of: dict[Text | None, int] = {
        node: index for index, block in enumerate(page.blocks) for node in block.nodes
    }
    box_of = {box.element: box for box in page.boxes}
    targets = {
        element.attr("id") or element.attr("name"): element for element in root.select("[id], a[name]")
    }
    for mark in marks:
        source = block_of.get(_first_text(mark))
        target = targets.get(unquote((mark.attr("href") or "")[1:]))
        if source is None or target is None or not page.kept[source] or page.blocks[source].linked > 0.5:
            continue
        first = block_of.get(_first_text(target), -1)
        box = box_of.get(target)
        if first > source:
            around = (page.boxes[box.parent], box) if box and box.tag == "li" else (box,)
            short = (span(own) for own in around if own and own.end - own.start <= _LONGEST_NOTE)
            page.mark(next(short, (first,)), True)


def _is_mark(text: str) -> bool:
    return 0 < len(text) <= _LONGEST_MARK and (text[0] in "[(*†‡" or text.isdigit())


def _first_text(element: Element) -> Text | None:
    """The first text in the element, or after it if it is only an anchor."""
    nodes = islice(chain(element.descendants, element.following), 50)
    return next((node for node in nodes if type(node) is Text and not node.data.isspace()), None)
