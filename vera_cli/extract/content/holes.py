"""Fills the holes in the content. Inside it the burden of proof is on dropping."""

from collections import Counter
from collections.abc import Iterator
from operator import attrgetter

from vera_cli.extract.content.blocks import Box
from vera_cli.extract.content.furniture import is_furniture
from vera_cli.extract.content.selection import LINE, RUNNING_TEXT, Selection, span
from vera_cli.extract.content.wholes import is_structure

_EVIDENT = {"blockquote", "dl", "ol", "pre", "table", "ul"}
_RULED_OUT = 0.02  # a chance
_PLAUSIBLE = 0.15
_FLOW = 200
_QUOTATION = "blockquote, aside, [class*=quote i]"
_INTERACTIVE = "button, form, iframe"


def fill_holes(page: Selection) -> None:
    """Keeps what was dropped from among kept paragraphs, unless something speaks against it."""
    boxes, kept = page.boxes, page.kept
    chosen = page.chosen()
    if not chosen:
        return
    flows = _flows(page, chosen)
    body = page.box_around(0.8)
    totals = page.kept_size_before()
    is_dense = totals[body.end] - totals[body.start] > 0.6 * page.size(body)
    said = "\n".join(page.blocks[index].text for index in chosen)

    def is_repeat(box: Box) -> bool:
        longest = max(page.blocks[box.start : box.end], key=attrgetter("size"))
        return longest.text[5:45] in said

    for number, parent, box in _pieces(page, totals):
        in_flow = parent in flows
        between = totals[parent.start] < totals[box.start] and totals[box.end] < totals[parent.end]
        in_body = (
            is_dense
            and body.start <= box.start
            and box.end <= body.end
            and totals[body.start] < totals[box.start]
            and totals[box.end] < totals[body.end]
        )
        if not (in_flow or in_body):
            continue
        if box.element.matches(_QUOTATION) and is_repeat(box):
            continue
        inside = _inside(page, number)
        is_text = in_flow and between and _reads_as_text(page, box)
        skipped = 0
        for part in inside:
            if part.start < skipped:
                continue
            if is_furniture(part.element):
                skipped = part.end
            elif (part.tag in _EVIDENT or part.tag == "div") and is_structure(page, part):
                skipped = part.end
                if (part.tag == "pre" or page.link_share(part) < (0.5 if part.tag == "table" else 0.4)) and (
                    in_flow or part.tag in ("table", "pre", "div")
                ):
                    page.mark(span(part), True)
            elif (
                is_text
                and part.end - part.start == 1
                and not any(
                    is_furniture(b.element) for b in inside if b.start == part.start and b.end == part.end
                )
            ):
                kept[part.start] = page.blocks[part.start].tag != "button"


def _reads_as_text(page: Selection, box: Box) -> bool:
    blocks = page.blocks[box.start : box.end]
    chance = max(page.chances[box.start : box.end])
    if page.link_share(box) > 0.5 or box.element.select_one(_INTERACTIVE):
        return False
    if blocks[0].after_image and len(blocks) <= 3 and box.element.select_one("img, picture"):
        return False
    if all(block.tag in RUNNING_TEXT for block in blocks):
        return chance > _RULED_OUT or page.size(box) > LINE / 2
    return chance > _PLAUSIBLE or max(block.size for block in blocks) > LINE / 2


def _flows(page: Selection, chosen: list[int]) -> set[Box]:
    """The boxes whose own children are kept paragraphs."""
    prose: Counter[Box] = Counter()
    for index in filter(page.is_prose, chosen):
        box = page.boxes[page.blocks[index].box]
        while box.end - box.start == 1 and box is not page.boxes[0]:
            box = page.boxes[box.parent]
        prose[box] += page.sizes[index]
    return {box for box, size in prose.items() if size > _FLOW and 2 * size > page.size(box) * 0.6}


def _pieces(page: Selection, totals: list[int]) -> Iterator[tuple[int, Box, Box]]:
    """Each outermost box of which nothing is kept, with its number and its parent."""
    for number, box in enumerate(page.boxes):
        if totals[box.start] == totals[box.end]:
            parent = page.boxes[box.parent]
            if totals[parent.start] < totals[parent.end]:
                yield number, parent, box


def _inside(page: Selection, number: int) -> list[Box]:
    """The box and all that are in it, outermost first."""
    boxes, end = page.boxes, number + 1
    while end < len(boxes) and boxes[end].parent >= number:
        end += 1
    return boxes[number:end]
