"""Keeps the whole main element of a reference page, where every signature, row and link is content."""

from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.furniture import is_furniture
from vera_cli.extract.content.selection import Selection, span

_LANDMARK = "main, [role=main]"


def keep_main_element(page: Selection) -> None:
    main = _main_element(page)
    totals = page.kept_size_before()
    page.mark(span(main), True)
    for box in page.boxes:
        if main.start <= box.start and box.end <= main.end and 2 * (totals[box.end] - totals[box.start]) < page.size(box) < page.size(main) / 2 and is_furniture(box.element, in_manual=True):
            page.mark(span(box), False)


def _main_element(page: Selection) -> Box:
    main = page.box_around(0.9)
    totals = page.kept_size_before()
    landmarks = set(page.boxes[0].element.select(_LANDMARK))
    for box in (main, *page.ancestors(main)):
        if box.element in landmarks:
            return box
    for box in page.ancestors(main):
        added = page.size(box) - page.size(main)
        added_kept = totals[box.end] - totals[box.start] - totals[main.end] + totals[main.start]
        if added_kept < 0.3 * added:
            break
        main = box
    return main
